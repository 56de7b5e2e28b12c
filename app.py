"""The entry point of a Hugging Face Space. RZOO_* variables choose its galleries and models: see docs/hosting.md."""

from rzoo.ui.spaces import serve

if __name__ == "__main__":
    serve()
