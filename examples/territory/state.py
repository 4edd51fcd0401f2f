"""The game's data. Cells are (x, y), and a stack lists its rings' owners from the bottom up."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import Enum

Cell = tuple[int, int]
Stack = tuple[int, ...]


class Phase(Enum):
    PLACEMENT = "placement"
    MOVEMENT = "movement"
    TERRITORY = "territory"
    ELIMINATION = "elimination"
    OVER = "over"


class MoveType(Enum):
    PLACE_RINGS = "place"
    SKIP_PLACEMENT = "skip"
    MOVE_STACK = "move"
    CAPTURE = "capture"
    PROCESS_TERRITORY_REGION = "process"
    ELIMINATE_RINGS_FROM_STACK = "eliminate"


@dataclass(frozen=True)
class Move:
    type: MoveType
    player: int
    origin: Cell | None = None
    to: Cell | None = None
    count: int = 0
    """How many rings are placed."""
    region: frozenset[Cell] = frozenset()
    wall: frozenset[Cell] = frozenset()
    """The markers that collapse with the region."""

    def __str__(self) -> str:
        words = [f"P{self.player}", self.type.name]
        if self.count:
            words.append(str(self.count))
        if self.origin:
            words.append(f"from {spell(self.origin)}")
        if self.to:
            words.append(f"{'to' if self.origin else 'at'} {spell(self.to)}")
        words += map(spell, sorted(self.region))
        if self.wall:
            words += ["walled by", *map(spell, sorted(self.wall))]
        return " ".join(words)


@dataclass
class Board:
    size: int
    stacks: dict[Cell, Stack] = field(default_factory=dict)
    markers: dict[Cell, int] = field(default_factory=dict)
    collapsed: dict[Cell, int] = field(default_factory=dict)

    def cells(self) -> list[Cell]:
        return [(x, y) for x in range(self.size) for y in range(self.size)]

    def stacks_of(self, player: int) -> list[Cell]:
        return sorted(cell for cell, stack in self.stacks.items() if stack[-1] == player)

    def territory_of(self, player: int) -> int:
        return sum(owner == player for owner in self.collapsed.values())

    def __str__(self) -> str:
        """`[12]` is a stack with player 2 on top, `o1` a marker, `#1` a collapsed cell."""
        shown = {cell: f"o{owner}" for cell, owner in self.markers.items()}
        shown |= {cell: f"#{owner}" for cell, owner in self.collapsed.items()}
        shown |= {cell: f"[{''.join(map(str, stack))}]" for cell, stack in self.stacks.items()}
        width = max([3, *map(len, shown.values())])
        span = range(self.size)
        rows = [("", map(str, span))]
        rows += [(str(y), [shown.get((x, y), ".") for x in span]) for y in span]
        return "\n".join(
            f"{label:>2} {' '.join(text.center(width) for text in row)}".rstrip()
            for label, row in rows
        )


@dataclass
class Player:
    rings_in_hand: int
    eliminated: int = 0
    """Rings of either colour that this player removed from the game."""


@dataclass(frozen=True)
class ForcedElimination:
    player: int
    cell: Cell
    rings: int


@dataclass
class GameState:
    board: Board
    players: dict[int, Player]
    rings: int
    """How many each player started with."""
    current_player: int = 1
    phase: Phase = Phase.PLACEMENT
    must_move_from: Cell | None = None
    forced: tuple[ForcedElimination, ...] = ()
    """What the host took from blocked players during the last move."""
    winner: int | None = None
    victory: str | None = None

    @property
    def total_eliminated(self) -> int:
        return sum(player.eliminated for player in self.players.values())

    def copy(self) -> GameState:
        old = self.board
        board = Board(old.size, dict(old.stacks), dict(old.markers), dict(old.collapsed))
        players = {number: replace(player) for number, player in self.players.items()}
        return replace(self, board=board, players=players)

    def __deepcopy__(self, memo: object) -> GameState:
        """A shadow contract copies each state many times, and all that `copy` shares is frozen."""
        return self.copy()

    def __str__(self) -> str:
        lines = [str(self.board)]
        for number, player in self.players.items():
            lines.append(
                f"P{number}: {player.rings_in_hand} in hand, {player.eliminated} eliminated, "
                f"{self.board.territory_of(number)} collapsed"
            )
        lines += [
            f"P{f.player} was blocked and lost the cap at {spell(f.cell)}" for f in self.forced
        ]
        if self.winner:
            lines.append(f"P{self.winner} won by {self.victory}")
        else:
            lines.append(f"P{self.current_player} to play: {self.phase.value}")
        return "\n".join(lines)


def new_game(size: int = 5, rings: int = 6) -> GameState:
    return GameState(Board(size), {1: Player(rings), 2: Player(rings)}, rings)


def is_over(state: GameState) -> bool:
    return state.phase is Phase.OVER


def opponent(player: int) -> int:
    return 3 - player


def cap_height(stack: Stack) -> int:
    """The length of the unbroken run of one colour at the top."""
    return next((n for n, ring in enumerate(reversed(stack)) if ring != stack[-1]), len(stack))


def spell(cell: Cell) -> str:
    return f"{cell[0]},{cell[1]}"
