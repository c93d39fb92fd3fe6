from runner.checks import actions as act
from tests.browser.harness import shows, the, verdict

PAGE = '<label>Import <input type=file onchange="files[0].text().then((text) => out.append(text))"></label><p id=out>'


def test_the_app_is_sent_files_of_the_checkout_only(rig, tmp_path):
    root = rig.session.workspace.root
    for folder in (root, tmp_path):
        (folder / "list.txt").write_text("Milk")
    (root / "link.txt").symlink_to(tmp_path / "list.txt")
    own, linked = (
        rig.on(PAGE, act.Upload(target=the("Import"), file=name), shows("Milk")) for name in ("list.txt", "link.txt")
    )
    assert verdict(own) == "pass"
    assert linked.status == "skip" and "not a file of the checkout" in linked.reason
