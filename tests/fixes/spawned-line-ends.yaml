failuremap: regression
id: spawned-line-ends
title: End a spawned child's lines the same on every system
tests: ['tests/isolation/test_spawn.py::test_output_has_plain_line_ends']
broken: |
  --- a/pytest_failuremap/_isolation/child/lifecycle.py
  +++ b/pytest_failuremap/_isolation/child/lifecycle.py
  @@ -82,16 +82,13 @@
   def main() -> NoReturn:
       """A spawned child: the job comes on stdin, and stdout becomes the channel."""
       job = json.loads(sys.stdin.buffer.readline())
       payload = sys.stdin.buffer.read()
       channel = Channel(os.dup(1), os.dup(2))
       os.dup2(2, 1)
  -    for stream in (sys.stdout, sys.stderr):
  -        assert isinstance(stream, io.TextIOWrapper)
  -        stream.reconfigure(newline="\n")  # Windows would write "\r\n"
       task = find_task(job["task"])
       if sys.platform == "linux":
           from . import linux
   
           linux.die_with_parent()
       limit_resources(job["memory"])
       perform(task, payload, job["import_roots"], channel)
fails_with: [AssertionError]
