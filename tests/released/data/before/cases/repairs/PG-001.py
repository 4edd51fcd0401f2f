def solve(total, size):
    return -(-total // size)
