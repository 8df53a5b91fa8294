def impl(x, keep_dim):
    return x.max(1, keepdims=keep_dim), x.argmax(1, keepdims=keep_dim)
