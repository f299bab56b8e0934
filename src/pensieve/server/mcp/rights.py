"""What a token needs for each tool. One that is not named here needs `find` and `admin`."""

from pensieve.core.access import Principal, Right

_LOOKING = (Right.FIND, Right.MEMORY_READ, Right.FILES, Right.TABLES)
_FINDING = """similar people repo projects list_repos current_scope open report_feedback stale
    threads thread why cluster thread_page""".split()
_ANY_OF = {
    "search": _LOOKING,
    "read": _LOOKING,
    "recall": (Right.MEMORY_READ,),
    "write": (Right.MEMORY_WRITE,),
    "edit": (Right.MEMORY_WRITE,),
    **dict.fromkeys(_FINDING, (Right.FIND,)),
}


def lacking(principal: Principal, tool: str) -> Right | None:
    if any_of := _ANY_OF.get(tool):
        return None if any(map(principal.may, any_of)) else any_of[0]
    return next((each for each in (Right.FIND, Right.ADMIN) if not principal.may(each)), None)
