"""Label tools' formats. Each has `write` and `read`, as `common` describes them."""
