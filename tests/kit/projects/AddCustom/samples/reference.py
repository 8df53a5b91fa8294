def impl(x, y, addends):
    return x + y + sum(addends)
