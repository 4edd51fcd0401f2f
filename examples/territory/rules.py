"""Which moves are legal. Nothing here changes a state."""

from __future__ import annotations

from collections.abc import Iterator

from .state import Board, Cell, GameState, Move, MoveType, Phase, Stack, cap_height

DIRECTIONS = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]
MOST_RINGS_PLACED = 3


def legal_moves(state: GameState) -> list[Move]:
    player = state.current_player
    match state.phase:
        case Phase.PLACEMENT:
            skip = [Move(MoveType.SKIP_PLACEMENT, player)] if any(movements(state, player)) else []
            return [*placements(state, player), *skip]
        case Phase.MOVEMENT:
            return list(movements(state, player))
        case Phase.TERRITORY:
            return territory_claims(state.board, player)
        case Phase.ELIMINATION:
            cells = state.board.stacks_of(player)
            return [Move(MoveType.ELIMINATE_RINGS_FROM_STACK, player, to=cell) for cell in cells]
    return []


def can_act(state: GameState, player: int) -> bool:
    return any(movements(state, player)) or any(placements(state, player))


def placements(state: GameState, player: int) -> Iterator[Move]:
    board, hand = state.board, state.players[player].rings_in_hand
    for cell in board.cells() if hand else ():
        if cell in board.markers or cell in board.collapsed:
            continue
        below = board.stacks.get(cell, ())
        for count in range(1, (1 if below else min(hand, MOST_RINGS_PLACED)) + 1):
            if any(_landings(board, cell, below + (player,) * count)):
                yield Move(MoveType.PLACE_RINGS, player, to=cell, count=count)


def movements(state: GameState, player: int) -> Iterator[Move]:
    for origin in state.board.stacks_of(player):
        if state.must_move_from in (None, origin):
            for to, jumps in _landings(state.board, origin, state.board.stacks[origin]):
                yield Move(MoveType.CAPTURE if jumps else MoveType.MOVE_STACK, player, origin, to)


def _landings(board: Board, origin: Cell, stack: Stack) -> Iterator[tuple[Cell, bool]]:
    """Where `stack` could land from `origin`, and whether it would jump a stack on the way."""
    player = stack[-1]
    for dx, dy in DIRECTIONS:
        jumps = False
        for distance in range(1, board.size):
            x, y = cell = (origin[0] + dx * distance, origin[1] + dy * distance)
            if not (0 <= x < board.size and 0 <= y < board.size) or cell in board.collapsed:
                break
            if cell in board.stacks:
                if jumps or cap_height(board.stacks[cell]) > cap_height(stack):
                    break
                jumps = True
            elif distance >= len(stack) and board.markers.get(cell, player) == player:
                yield cell, jumps


def territory_claims(board: Board, player: int) -> list[Move]:
    """One move for each disconnected region that `player` could pay for from outside it."""
    controlled = {number: set(board.stacks_of(number)) for number in (1, 2)}
    if not all(controlled.values()):
        return []
    claims = [
        Move(MoveType.PROCESS_TERRITORY_REGION, player, region=region, wall=wall)
        for colour in (1, 2)
        for region, wall in _regions(board, colour)
        if any(region.isdisjoint(cells) for cells in controlled.values())
        and controlled[player] - region
    ]
    return list(dict.fromkeys(claims))  # a region with no markers round it is found twice


def _regions(board: Board, colour: int) -> Iterator[tuple[frozenset[Cell], frozenset[Cell]]]:
    """Each area walled by edges, collapsed cells and `colour`'s markers, with those markers."""
    markers = {cell for cell, owner in board.markers.items() if owner == colour}
    unvisited = set(board.cells()) - markers - board.collapsed.keys()
    while unvisited:
        region, wall = [min(unvisited)], set()
        unvisited.remove(region[0])
        for x, y in region:  # grows as it is read
            for neighbour in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)):
                if neighbour in unvisited:
                    unvisited.remove(neighbour)
                    region.append(neighbour)
                elif neighbour in markers:
                    wall.add(neighbour)
        yield frozenset(region), frozenset(wall)


def cells_between(origin: Cell, to: Cell) -> list[Cell]:
    distance = max(abs(to[0] - origin[0]), abs(to[1] - origin[1]))
    dx, dy = (to[0] - origin[0]) // distance, (to[1] - origin[1]) // distance
    return [(origin[0] + dx * step, origin[1] + dy * step) for step in range(1, distance)]
