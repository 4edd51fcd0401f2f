failuremap: regression
id: commonjs-default
title: Load the default export of a module that tsc compiled to CommonJS
tests: ['tests/node/test_process.py::test_the_default_export_that_tsc_writes_for_commonjs_loads']
broken: |
  --- a/pytest_failuremap/_node/bridge.mjs
  +++ b/pytest_failuremap/_node/bridge.mjs
  @@ -86,6 +86,7 @@
       // Every function has an `apply`, and every object a `toString`.
       const isBuiltIn = found === Function.prototype[path.at(-1)] || found === {}[path.at(-1)];
       if (typeof found === "function" && !isBuiltIn) return found.bind(owner);
  +    if (found !== undefined) break;
     }
     const exported = { ...module, ...module.default };
     const names = Object.keys(exported).filter((key) => typeof exported[key] === "function");
fails_with: [AssertionError]
