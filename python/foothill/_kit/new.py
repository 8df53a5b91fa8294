"""Starts a project from the template."""

import re
from pathlib import Path

from foothill._kit.build import ProjectError
from foothill._sdk import SDK

TEMPLATE = SDK / "share/foothill/template"

# The name becomes that of a class, and in snake case that of a function beside the kit's names.
_TAKEN = re.compile(
    "alignas|alignof|and|and_eq|asm|assert|auto|bitand|bitor|bool|break|case|catch|char|class|compl|"
    "const|const_cast|constexpr|continue|decltype|default|delete|do|double|dynamic_cast|else|enum|"
    "errno|explicit|export|extern|false|float|foothill|for|friend|goto|half|if|inline|int|linux|long|"
    "main|mutable|namespace|new|noexcept|not|not_eq|nullptr|operator|or|or_eq|private|protected|public|"
    "register|reinterpret_cast|return|short|signed|sizeof|static|static_assert|static_cast|std|struct|"
    "switch|template|testing|this|thread_local|throw|true|try|typedef|typeid|typename|typeof|union|"
    "unix|unsigned|using|virtual|void|volatile|while|xor|xor_eq|ge|op_def|option|optional|required|"
    "dynamic|ignore|input|output|attr|kernel_operator|tikicpulib|aclnn(_.*)?|.*arch35.*"
)


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def new_project(name: str, parent: Path) -> Path:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,99}", name):
        raise ProjectError(
            f"the name is {name!r}, but must be an identifier: a letter, and then up to 99 "
            "letters, digits and underscores"
        )
    if _TAKEN.fullmatch(snake_case(name)):
        raise ProjectError(
            f"the name is {name}, but C++ or the kit has a use for {snake_case(name)}"
        )
    project = parent / name
    if project.exists():
        raise ProjectError(f"{project} exists already, and is left as it is")

    def renamed(text: str) -> str:
        names = {"MyOperator": name, "my_operator": snake_case(name)}
        return re.sub("|".join(names), lambda found: names[found[0]], text)

    for source in TEMPLATE.rglob("*"):
        if source.is_file() and "__pycache__" not in source.parts:
            copy = project / renamed(str(source.relative_to(TEMPLATE)))
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(renamed(source.read_text()))
    return project
