failuremap: regression
id: dropped-variant
title: Name the record of a variant that a case has dropped
tests: ['tests/kinds/case/authoring/test_record.py::test_the_record_of_a_dropped_variant_is_named_and_kept']
broken: |
  --- a/pytest_failuremap/_kinds/case/commands/record.py
  +++ b/pytest_failuremap/_kinds/case/commands/record.py
  @@ -24,4 +24,2 @@
   
  -_VARIANT_NAME = re.compile(r"(?P<case>.+)-n-?[0-9]+")
  -
   
  @@ -36,64 +34,30 @@
   def run(args: argparse.Namespace, workspace: Workspace) -> int:
  -    cases = list(cases_in(workspace))
  +    cases, folder = list(cases_in(workspace)), absolute(args.output)
       given = {identity(case) for case in cases if case.is_published}
  -    folder = _OutputFolder(absolute(args.output), cases, workspace)
  -    plain_runner = PlainRunner(workspace.context)
  -    recorded, refused = [], 0
  +    inputs = {case.path for case in cases}
  +    # Folded, as some file systems would make one file of two such names.
  +    owners = {slug(case.id).casefold(): case.id for case in reversed(cases)}
  +    written = refused = 0
  +    witness = PlainRunner(workspace.context)
       for case in cases:
           try:
  -            folder.write(case, record_case(case, plain_runner, is_open=args.open, given=given))
  +            records = record_case(case, witness, is_open=args.open, given=given)
  +            paths = [folder / f"{slug(record['id'])}.json" for record in records]
  +            for path, record in zip(paths, records, strict=True):
  +                refuse_to_replace(path, inputs, workspace)
  +                if (owner := owners.setdefault(path.stem.casefold(), case.id)) != case.id:
  +                    raise Refusal(f"{owner} needs the file {path.name} too. Rename one.")
  +                if path.is_file() and _id_of_record(path) != record["id"]:
  +                    problem = f"{workspace.context.show(path)} holds something else"
  +                    raise Refusal(f"{problem}. Move it, or choose another --output.")
           except Refusal as refusal:
               refused += 1
               print(one_line(f"{case.id} was not recorded: {refusal}"), flush=True)
  -        else:
  -            recorded.append(case)
  -
  -    show = workspace.context.show
  -    for path in folder.dropped_variants(recorded):
  -        note = f"{show(path)} is an earlier record of a variant that is gone, and was left as it is"
  -        print(one_line(f"warning: {note}. Delete it, unless it is still wanted."))
  -    summary = f"Wrote {plural(len(folder.written), 'record')} to {show(folder.path)}"
  -    if refused:
  -        summary += f", and refused {plural(refused, 'case')}"
  -    print(one_line(f"{summary}."))
  -    return 1 if refused else 0
  -
  -
  -class _OutputFolder:
  -    """Writes records, and replaces nothing but an earlier record of the same id."""
  -
  -    def __init__(self, path: Path, cases: list[Case], workspace: Workspace) -> None:
  -        self.path = path
  -        self.written: set[Path] = set()
  -        self._workspace = workspace
  -        self._inputs = {case.path for case in cases}
  -        # Folded, as some file systems would make one file of two such names.
  -        self._owners = {slug(case.id).casefold(): case.id for case in reversed(cases)}
  -
  -    def write(self, case: Case, records: list[Record]) -> None:
  -        """Write all of a case's records, or raise Refusal and write none."""
  -        paths = [self._claim(case, record["id"]) for record in records]
  +            continue
           for path, record in zip(paths, records, strict=True):
               write_text(path, json.dumps(record, indent=2, ensure_ascii=False) + "\n")
  -            self.written.add(path)
  -
  -    def dropped_variants(self, cases: list[Case]) -> Iterator[Path]:
  -        """Find the earlier records of variants that these cases no longer have."""
  -        names = {slug(case.id) for case in cases}
  -        for path in sorted(self.path.glob("*-n*.json")):
  -            match = _VARIANT_NAME.fullmatch(path.stem)
  -            is_unclaimed = path.stem.casefold() not in self._owners
  -            if match and match["case"] in names and is_unclaimed and _id_of_record(path):
  -                yield path
  -
  -    def _claim(self, case: Case, record_id: str) -> Path:
  -        path = self.path / f"{slug(record_id)}.json"
  -        refuse_to_replace(path, self._inputs, self._workspace)
  -        owner = self._owners.setdefault(path.stem.casefold(), case.id)
  -        if owner != case.id:
  -            raise Refusal(f"{owner} needs the file {path.name} too. Rename one.")
  -        if path.is_file() and _id_of_record(path) != record_id:
  -            problem = f"{self._workspace.context.show(path)} holds something else"
  -            raise Refusal(f"{problem}. Move it, or choose another --output.")
  -        return path
  +        written += len(records)
  +    summary = f"Wrote {plural(written, 'record')} to {workspace.context.show(folder)}"
  +    print(one_line(summary + (f", and refused {plural(refused, 'case')}." if refused else ".")))
  +    return 1 if refused else 0
   
fails_with: [ValueError]
