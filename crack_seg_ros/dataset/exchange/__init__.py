"""Label tools' formats. Each module has `write` and `read`, as `common` describes them."""
