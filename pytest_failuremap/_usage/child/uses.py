"""What a watcher reports: plain data that crosses from process to process."""

from typing import Literal, NamedTuple

Role = Literal["judge", "known-bad", "tested", "either", "loading"]
"""On whose behalf something was used.

`tested` is the code under test. `either` is that or a judge, where Node did not tell them apart.
`loading` is a module's top level, which runs for whoever imports it first.
"""

How = Literal[
    "call", "open", "list", "pass", "miss", "load", "import", "module", "name", "hold", "script"
]


class Use(NamedTuple):
    """One thing that was used. The table says what `path` is, and which other fields are set.

    call    the file of a function that ran, with a `line` and `column` inside the function
    open    a file that was opened, or looked for in vain
    list    a folder that was listed
    pass    a file that was named on a program's command line
    miss    a module that was looked for in vain
    load    a module that was loaded by a call, and not by an `import` statement
    import  a module whose loading was watched
    module  the file of the module `name`
    name    a module in which the contract names the function `name`
    hold    the file of the judge `name`, whose code the contract's terms hold as a digest
    script  nothing; `name` is the source of a case's own code

    If a module's top level used a path as it loaded, the role is `loading`. Then `name` is that
    module's file, and `line` and `column` are those of the statement that was running.
    """

    role: Role
    how: How
    path: str
    name: str = ""
    line: int = 0
    column: int = 0
