from pathlib import Path

# The install prefix that the wheel carries.
SDK = Path(__file__).resolve().parent / "sdk"
