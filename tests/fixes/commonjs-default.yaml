failuremap: regression
id: commonjs-default
title: Load the default export of a module that tsc compiled to CommonJS
tests: ['tests/node/test_process.py::test_the_default_export_that_tsc_writes_for_commonjs_loads']
broken: |
  --- a/pytest_failuremap/_node/bridge.mjs
  +++ b/pytest_failuremap/_node/bridge.mjs
  @@ -73,14 +73,14 @@
       return whyNotImported(error);
     }
     const path = (name || "default").split(".");
  -  // What a CommonJS module exports may be only under `default`, even tsc's own `default`.
  +  // What a CommonJS module exports may be only under `default`.
     for (const root of [module, module.default]) {
       const owner = path.slice(0, -1).reduce((found, part) => found?.[part], root);
       const found = owner?.[path.at(-1)];
       if (typeof found === "function") return found.bind(owner);
  +    if (found !== undefined) break;
     }
  -  const exported = { ...module, ...module.default };
  -  const names = Object.keys(exported).filter((key) => typeof exported[key] === "function");
  +  const names = Object.keys(module).filter((key) => typeof module[key] === "function");
     const remedy = names.length ? `Name one of: ${names.join(", ")}.` : "Export it.";
     return { problem: `it exports no function \`${path.join(".")}\``, remedy, trace: "" };
   }
fails_with: [AssertionError]
