"""Short ways to write what a model answers."""


def entry(number, text, *steps, kind="state", **more):
    return {"item": number, "claims": [{"text": text, "kind": kind}], "steps": list(steps), **more}


def step(do, /, **fields):
    return {"do": do, **fields}


def visit(url="/"):
    return step("open", url=url)


def click(name, **target):
    return step("click", target={"role": "button", "name": name, **target})


def fill(name, value):
    return step("fill", target={"name": name}, value=value)


def sees(text, claim=0, **more):
    return step("expect_text", text=text, claim=claim, **more)


def has(target, state="visible", claim=0, **more):
    return step("expect_element", target=target, state=state, claim=claim, **more)


def keep(name, source):
    return step("read", name=name, value=source)


def expect(source, expected, matcher="equals", claim=0, **more):
    return step("expect", value=source, expected=expected, matcher=matcher, claim=claim, **more)


def run(command):
    return step("run", command=command)


def probe(script, language="python"):
    return step("probe", language=language, script=script)


def prints(**text):
    return step("expect_output", text=text, claim=0)


RELOAD = step("navigate", to="reload")
SUCCEEDS = step("expect_exit", claim=0)
