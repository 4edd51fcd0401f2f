"""What `failuremap prove` cannot judge ends with exit code 2, a reason and a remedy."""

import shutil

import pytest


def refusal(shop, *options):
    before = shop.git("status", "--porcelain")
    ran = shop.prove(*options)
    assert (ran.code, ran.out) == (2, "")
    assert shop.git("status", "--porcelain") == before
    return ran.err


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--base=HEAD", "--commit=HEAD"], "not allowed with"),
        (["--base=nowhere"], "--base: git does not know `nowhere`"),
        (["--commit=nowhere"], "--commit: git does not know `nowhere`"),
        (["--base=--output=x"], "is not a ref"),
        (["--commit=HEAD"], "`HEAD` is a root commit"),
        (["--id=free"], "Add --save"),
        (["--save", "--id=../free"], "cannot name a contract"),
        (["--save", "--id=failuremap"], "cannot name a contract"),
        (["--save", "--id="], "cannot name a contract"),
        (["--test=../test_other.py"], "is not a test inside the project"),
        (["--test=tests/test_shipping.py::test_treshold"], "::test_threshold"),
        (["--test=tests/test_shiping.py"], "tests/test_shipping.py"),
    ],
)
def test_bad_usage(shop, options, said):
    shop.fix_with_test()
    assert said in refusal(shop, *options)


def test_the_change_must_be_named(shop):
    ran = shop.cli("prove")
    assert (ran.code, "--base" in ran.err) == (2, True)


def test_an_error_is_json_too(shop):
    answer = shop.answer("--base=nowhere")
    assert (answer["exit"], answer["proven"], answer["tests"]) == (2, False, {})
    assert "nowhere" in answer["error"]


def test_no_repository(shop):
    shutil.move(shop.root / ".git", shop.root / "history")
    ran = shop.prove()
    assert (ran.code, "git" in ran.err) == (2, True)


def test_a_range_with_no_change(shop):
    assert "`HEAD..HEAD` holds no change" in refusal(shop, "--commit=HEAD..HEAD")


def test_the_top_of_a_monorepo_points_to_the_project(shop):
    (shop.root / "backend").mkdir()
    shop.git("mv", "shop", "tests", "pytest.ini", "backend")
    shop.commit()
    shop.CODE, shop.TESTS = f"backend/{shop.CODE}", f"backend/{shop.TESTS}"
    shop.fix_with_test()
    assert "belongs to the project in backend" in refusal(shop)


def test_a_shallow_clone(shop, monkeypatch):
    shop.fix_with_test()
    shop.commit()
    shop.git("clone", "--quiet", "--depth=1", shop.root.as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    assert "git fetch --unshallow" in refusal(shop, "--commit=HEAD")


def test_a_fix_in_a_binary_file(shop):
    shop.write("shop/rates.bin", b"\0\5")
    shop.commit()
    shop.write("shop/rates.bin", b"\0\0")
    assert "shop/rates.bin is a binary file" in refusal(shop)


def test_an_installed_copy(shop, monkeypatch):

    (shop.root / "src").mkdir()
    shop.git("mv", "shop", "src/shop")
    shop.commit()
    shop.CODE = "src/shop/shipping.py"
    shop.fix_with_test()
    shutil.copytree(shop.root / "src", shop.root.parent / "installed")
    monkeypatch.setenv("PYTHONPATH", str(shop.root.parent / "installed"))
    said = refusal(shop)
    assert "and not the project's src/shop/shipping.py" in said
    assert "pip install -e ." in said


def test_a_conftest_that_does_not_load_is_never_a_pass(shop):
    shop.fix_with_test()
    shop.write("conftest.py", "import no_such_library\n")
    ran = shop.prove()
    assert ran.code in (1, 2)
    assert "no_such_library" in ran.out + ran.err


def test_a_pytest_that_cannot_start_could_not_tell(shop):
    shop.fix_with_test()
    shop.write("conftest.py", "def pytest_configure():\n    raise RuntimeError('no database')\n")
    ran = shop.prove()
    assert ran.code == 2
    assert "before it ran a test" in ran.err
    assert "pytest: INTERNALERROR> RuntimeError: no database" in ran.err.splitlines()


def test_no_part_is_called_unnoticed_when_every_test_fails(shop):
    shop.fix()
    shop.append(shop.TESTS, "def test_threshold():\n    assert cost(50) == 1")
    answer = shop.answer()
    assert (answer["exit"], answer["unnoticed"]) == (1, [])
