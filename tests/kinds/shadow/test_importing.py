import importlib
import sys

import pytest

from pytest_failuremap._contracts.plan import plan


def outcomes(counting, path):
    return {result.outcome for result in counting.results(path).values()}


@pytest.mark.parametrize("first", ["contract", "project"])
@pytest.mark.parametrize(
    ("layout", "name"),
    [
        ("package", "game.rules.contract"),
        ("namespace", "game.rules.contract"),
        ("flat", "contract"),
    ],
)
def test_the_module_is_the_one_that_the_project_imports(counting, pytester, layout, name, first):
    # Making the folder fails if the module runs twice.
    path = counting.write("import os; os.mkdir('imported')", folder="game/rules", scenarios=None)
    if layout == "package":
        pytester.makepyfile(**{"game/__init__": "", "game/rules/__init__": ""})

    def project_import():
        pytester.syspathinsert(path.parent if layout == "flat" else None)
        return importlib.import_module(name)

    if first == "project":
        project_import()
    plays = counting.read(path).plays
    assert next(iter(plays)).failure is None
    assert plays.sides.canonical.code is project_import().engine


@pytest.mark.parametrize("folders", [("a", "b"), ("x-1", "x-2")], ids=["importable", "not"])
@pytest.mark.parametrize("is_lazy", [False, True])
def test_two_folders_keep_their_own_modules(counting, folders, is_lazy):
    code = f"""
        {"" if is_lazy else "from helper import EXTRA"}
        real = mutator
        def mutator(state, move):
            {"from helper import EXTRA" if is_lazy else ""}
            real(state, move)
            state["total"] += EXTRA
    """
    sound, faulty = (counting.write(code, folder=folder) for folder in folders)
    sound.with_name("helper.py").write_text("EXTRA = 0")
    faulty.with_name("helper.py").write_text("EXTRA = 1")
    for _ in range(2):
        assert outcomes(counting, sound) == {"passed"}
        assert "failed" in outcomes(counting, faulty)


def test_a_contracts_neighbour_does_not_hide_the_projects_module(counting, pytester):
    pytester.makepyfile(helper="HOME = 'project'", **{"cases/helper": "HOME = 'cases'"})
    pytester.syspathinsert()
    search_path = list(sys.path)
    assert outcomes(counting, counting.write("import helper; assert helper.HOME == 'cases'")) == {
        "passed"
    }
    assert importlib.import_module("helper").HOME == "project"
    assert sys.path == search_path


def test_a_later_import_from_another_folder_gets_its_own_module(counting, pytester):
    assert outcomes(counting, counting.write()) == {"passed"}
    pytester.syspathinsert(pytester.makepyfile(**{"other/contract": "HOME = 'other'"}).parent)
    assert importlib.import_module("contract").HOME == "other"


def test_a_contract_inside_a_package_sees_the_top_level_modules(counting, pytester):
    pytester.makepyfile(config="TOP = True", **{"game/__init__": "", "game/config": ""})
    assert outcomes(counting, counting.write("from config import TOP", folder="game")) == {"passed"}


@pytest.mark.parametrize("name", ["types.py", "my-game.py"])
def test_a_module_may_have_an_awkward_name(counting, name):
    path = counting.write(module=name, folder=".")
    path.with_name("contract.py").rename(path.with_name(name))
    assert outcomes(counting, path) == {"passed"}
    assert hasattr(sys.modules["types"], "FunctionType")


def test_planning_runs_no_code_unless_it_needs_the_scenarios_names(counting):
    contract = counting.read(counting.write("raise SystemExit", scenarios=None))
    assert len(plan(contract)) == 6
    assert [exhibit.title for exhibit in contract.describe()] == ["Comparison", "Hatches"]


def test_an_existing_pydantic_engine_needs_no_adapter(counting, pytester):
    pytester.makepyfile(
        **{
            "app/__init__": "",
            "app/engine": """
            import enum, pydantic

            class Side(str, enum.Enum):
                LEFT = "left"
                RIGHT = "right"

            class Move(pydantic.BaseModel):
                number: int
                side: Side

            class State(pydantic.BaseModel):
                piles: dict[Side, int] = {}
                history: list[Move] = []

            class Engine:
                cache = {}

                @classmethod
                def moves(cls, state):
                    number = len(state.history)
                    return cls.cache.setdefault(number, [Move(number=number, side=s) for s in Side])

                @staticmethod
                def apply(state, move):
                    piles = {**state.piles, move.side: state.piles.get(move.side, 0) + 1}
                    return State(piles=piles, history=[*state.history, move])

            def mutate(state, move):
                state.piles[move.side] = min(state.piles.get(move.side, 0) + 1, 6)
                move.number = -1
            """,
        }
    )
    path = counting.write(
        module="app.engine",
        canonical="Engine.apply",
        shadow="mutate",
        fields=["piles"],
        playouts={"start": "State", "moves": "Engine.moves", "over": None, "max_moves": 20},
        **dict.fromkeys(["hatches", "scenarios", "invariants", "must_catch"]),
    )
    result = counting.results(path)["playout::game-1"]
    assert "canonical has 7, shadow has 6" in result.message
    assert dict(result.details)["moves"].splitlines()[-1].startswith("7. Move(number=6, side=Side.")
    for number, moves in sys.modules["app.engine"].Engine.cache.items():
        assert [(move.number, move.side) for move in moves] == [(number, "left"), (number, "right")]
