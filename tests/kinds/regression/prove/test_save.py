import pytest


def run_contracts(pytester):
    return pytester.runpytest_subprocess("-p", "pytest_failuremap._plugin", "--failuremap", "cases")


def test_the_saved_contract(shop, pytester):
    shop.fix_with_test()
    shop.append(shop.TESTS, "def test_a_cent_short():\n    assert cost(49) == 5")
    shop.commit("Ship orders of exactly 50 free")
    ran = shop.prove("--base=HEAD~1", "--save")
    path = "cases/ship-orders-of-exactly-50-free.yaml"
    assert f"Saved {path}. To run it: pytest --failuremap {path}" in ran.out
    assert shop.git("status", "--porcelain", "--untracked-files") == f"?? {path}"
    assert shop.contract("ship-orders-of-exactly-50-free") == {
        "failuremap": "regression",
        "id": "ship-orders-of-exactly-50-free",
        "title": "Ship orders of exactly 50 free",
        "tests": [shop.THRESHOLD],
        "broken": (
            "--- a/shop/shipping.py\n"
            "+++ b/shop/shipping.py\n"
            "@@ -1,3 +1,3 @@\n"
            " def cost(total):\n"
            "-    return 0 if total >= 50 else 5\n"
            "+    return 0 if total > 50 else 5\n"
            " \n"
        ),
        "fails_with": ["AssertionError"],
    }
    run_contracts(pytester).assert_outcomes(passed=2)


def test_each_noticed_part_becomes_an_attempt(shop, pytester):
    shop.append(shop.CODE, "LIMIT = 1")
    shop.commit()
    shop.fix_with_test()
    shop.fix_banner()
    shop.edit(shop.CODE, "LIMIT = 1", "LIMIT = 2")
    source = """
        @pytest.mark.parametrize("word", ["Free", "from"])
        def test_banner(word):
            shipping.banner().index(word)
    """
    shop.append(shop.TESTS, source)
    assert shop.answer("--save", "--id=free")["saved"] == "cases/free.yaml"
    contract = shop.contract("free")
    assert contract["tests"] == [shop.THRESHOLD, f"{shop.TESTS}::test_banner"]
    assert contract["fails_with"] == ["AssertionError", "ValueError"]
    assert list(contract["attempts"]) == ["cost", "banner"]
    run_contracts(pytester).assert_outcomes(passed=5)


def test_without_a_commit_the_test_names_the_contract(shop, monkeypatch):
    shop.fix_with_test()
    monkeypatch.chdir(shop.root / "tests")
    assert shop.answer("--save")["saved"] == "../cases/threshold.yaml"
    assert shop.contract("threshold")["title"] == "Threshold"


@pytest.mark.parametrize("options", [[], ["--id=threshold"]])
def test_nothing_is_overwritten(shop, options):
    shop.fix_with_test()
    shop.write("cases/threshold.yaml", "mine: true\n")
    ran = shop.prove("--save", *options)
    assert (ran.code, "already exists" in ran.err, "--id" in ran.err) == (2, True, True)
    assert shop.read("cases/threshold.yaml") == "mine: true\n"


def test_what_is_not_proven_is_not_saved(shop):
    shop.fix()
    ran = shop.prove("--save")
    assert (ran.code, ran.out.splitlines()[-1]) == (1, "Nothing was saved.")
    assert not (shop.root / "cases").exists()


def test_the_configured_folder(shop):
    shop.write("pytest.ini", "[pytest]\npythonpath = .\nfailuremap_paths = tests/contracts\n")
    shop.commit()
    shop.fix_with_test()
    assert shop.answer("--save")["saved"] == "tests/contracts/threshold.yaml"


def test_crlf_and_a_project_in_a_subfolder(shop, pytester, monkeypatch):
    (shop.root / "backend").mkdir()
    shop.git("mv", "shop", "tests", "pytest.ini", "backend")
    shop.root /= "backend"
    shop.edit(shop.CODE, "\n", "\r\n")
    shop.commit()
    shop.fix_with_test()
    monkeypatch.chdir(shop.root)
    assert shop.answer("--save")["tests"] == {shop.THRESHOLD: "catches"}
    assert shop.contract("threshold")["broken"].startswith("--- a/shop/shipping.py\n")
    run_contracts(pytester).assert_outcomes(passed=2)
