def add(state, move):
    return {"total": (state["total"] + move) % 10, "moves": state["moves"] + 1}


def add_in_place(state, move):
    state["total"] += move
    state["moves"] += 1
