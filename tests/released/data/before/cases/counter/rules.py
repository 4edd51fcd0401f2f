def passes_ten(before, move, canonical, shadow):
    return before["total"] + move >= 10


def wrap(before, move, shadow):
    shadow["total"] -= 10


def scenarios():
    return {"small": ({"total": 1, "moves": 0}, 2), "carry": ({"total": 9, "moves": 0}, 3, "carry")}


def start():
    return {"total": 0, "moves": 0}


def moves(state):
    return [1, 2, 3]


def is_over(state):
    return state["moves"] == 8


def counts_the_move(before, move, after):
    return after["moves"] == before["moves"] + 1


def stays_below_ten(before, move, after):
    return after["total"] < 10


def forgets_to_count(state, move):
    state["total"] += move
