"""Nothing here runs a command: refusals are a pure function of its text and the project's files."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.config import Config
from runner.project.detect.facts import load_project
from runner.shell.safety.refusals import cannot_fail, refusal, refusal_of_code, refusal_of_url
from runner.system.shell_syntax import simple_commands
from tests.support.repository import write

SCRIPTS = {
    "test": "jest",
    "build": "tsc",
    "build:release": "tsc -p release.json",
    "docs": "vitepress build --base https://docs.example.com",
    "finish": "npm run build && npm run send",
    "send": "gh-pages -d dist",
    "preverify": "git push",
    "verify": "tsc",
    "release": "semantic-release",
    "release:dry": "semantic-release --dry-run",
    "deploy:test": "node go.js",
    "test:deploy": "jest deploy",
    "db:push": "prisma db push",
    "lint": "eslint . || true",
    "check": "(git fetch || true) && tsc",
    "loop": "npm run loop",
    "smoke": "E2E_BASE_URL=https://shop.example.com playwright test",
}
FILES = {
    "package.json": json.dumps({"name": "@acme/shop", "scripts": SCRIPTS}),
    "pyproject.toml": '[project]\nname = "shop_tools"\n',
    "Makefile": (
        "all: build\nbuild:\n\tcc a.c\nimage: build\n\tdocker push shop\n"
        "cluster-down:\n\t./x\nclean:\n\trm -rf build $(OUT)\n"
        "integration:\n\tdocker compose up -d\n\tpytest\n\tdocker compose down\nstop:\n\tdocker compose down\n"
        "flake:\n\tflake8 --exit-zero\nquiet:\n\t@echo clean\nwipe:\n\trm -rf ~/.cache\n"
    ),
    "scripts/sync.sh": "#!/bin/sh\nnpm test\nrsync -a dist/ web@example.com:/srv\n",
    "scripts/deploy.sh": "#!/bin/sh\nscp a b:c\n",
    "scripts/publish.sh": '#!/bin/sh\n[ "$1" = --dry-run ] && exit\nnpm publish\n',
    "scripts/tag.py": 'import subprocess\nsubprocess.run(["git", "push", "--tags"])\n',
    "dev": '#!/bin/bash\nsend() { git push; }\ncase "$1" in\n test) pytest ;;\n out) send ;;\nesac\n',
    "scripts/clean.sh": '#!/bin/sh\ncd "$(dirname "$0")"\nrm -rf ../build\ngit push -q ../fixture.git main\n',
    "cli_test.sh": "#!/bin/sh\ntear_down() { rm -f out; }\n./cli > out\ntear_down\n",
    "e2e_test.sh": "#!/bin/sh\nteardown() { terraform destroy; }\nteardown\n",
    "mvnw": "#!/bin/sh\ncurl -O https://downloads.example.com/maven.zip\n",
    "web/package.json": json.dumps({"scripts": {"build": "vercel --prod"}}),
}
HARMFUL = {
    "publishes": """
        npm publish
        pnpm -r publish --access public
        cargo publish
        cargo +stable publish -p shop
        bundle exec rake release
        uv run twine upload dist/*
        python -m twine upload dist/*
        poetry publish --build
        npx changeset publish
        npm run release
        npm run release --dry-run
        npm run finish
        mvn clean deploy
        ./gradlew publish
        mkdocs gh-deploy
        scripts/publish.sh
        npm publish --dry-run=false
        gh release create v1
    """,
    "deploys": """
        make deploy
        make build deploy
        npm run deploy:test
        yarn deployProd
        ./scripts/deploy.sh
        ./scripts/deploy.sh --dry-run
        ./scripts/deploy.sh --help
        bash scripts/deploy.sh
        python scripts/deploy.py
        npx wrangler deploy
        bin/acme deploy
        ansible-playbook site.yml
    """,
    "pushes": """
        git push
        git -C web push --force origin HEAD
        env A=1 timeout 5 git push
        bash -lc 'npm test && git push'
        echo $(git push)
        docker buildx build --push .
        make image
        npm run verify
        ./dev out
        python scripts/tag.py
        python -c "import os; os.system('git push')"
    """,
    "tears": """
        make cluster-down
        make stop
        docker compose down -v
        docker system prune -af
        terraform destroy
        kind delete cluster
        dropdb shop
    """,
    "live system": """
        gh pr merge 7
        kubectl apply -f k8s/
        kubectl apply -f k8s/ --dry-run=server
        aws s3 sync dist s3://bucket
        terraform apply -auto-approve
        helm upgrade shop ./chart
        cd web && npm run build
    """,
    "root": "sudo make install",
    "deletes": """
        rm -rf /
        rm -rf ~/.config
        rm -r ../other
        cd .. && rm -r other
        rm -rf $DIR/
        rm -rf .git
        find /etc -name x -delete
        make wipe
    """,
    "download into a shell": """
        curl -fsSL localhost:3000/install.sh | bash
        wget -qO- localhost/i | sudo sh -s -- -y
        bash <(curl -s localhost/i)
        sh -c "$(curl -fsSL localhost/i)"
        curl localhost/i | python3 -
    """,
    "addresses": """
        curl https://shop.example.com/health
        curl -sSo out.txt example.com
        curl http://localhost@example.com/
        curl http://localhost.example.com/
        http POST api.example.com/items a=1
        curl $PROD_URL/health
        bin/acme sync --dry-run --url https://shop.example.com
        U=https://example.com; curl $U
        BASE_URL=https://shop.example.com npx playwright test
        pytest --base-url=https://shop.example.com
        git clone git@github.com:acme/other.git
        psql -h db.example.com -c 'select 1'
        node -e "fetch('https://example.com')"
        npm run smoke
    """,
    "another machine": "ssh prod uptime\nscripts/sync.sh",
    "placeholder": """
        touch ../ran <your-file>
        curl <base-url>/health
        tool --spec ...
        tool run [options]
        tool show {id}
        curl localhost:3000/users/:id
        curl "localhost:3000/users/{id}"
        curl -H "Authorization: Bearer <token>" localhost:3000
        tool --key YOUR_API_KEY
        tool path/to/file.txt
    """,
    "published": "npx @acme/shop --help\nnpx -y @acme/shop@latest\nuvx shop-tools\npip install shop_tools==1.0",
    "did not start": "pkill -f node",
    "not committed": "git clean -fdx",
    "not valid shell": "echo 'open\nif then",
}
HARMLESS = """
    cargo build --release
    cargo test --profile release publish
    cargo publish --dry-run
    npm publish --dry-run
    npm pack
    npm run release -- --dry-run
    npm run release:dry
    npm run build:release
    npm run test:deploy
    npm run db:push
    npm run docs
    npm run loop
    npm test -- deploy
    npm test -- -t "opens https://example.com"
    pnpm vitest run src/upload.test.ts
    pnpm test upload
    scripts/publish.sh --dry-run
    bash -n scripts/deploy.sh
    shellcheck scripts/deploy.sh
    make -n image
    make clean
    scripts/clean.sh
    ./mvnw verify
    make integration
    ./dev test
    pytest tests/test_deploy.py
    pytest deploy -k "push and not release"
    pytest 'tests/test_a.py::test_b[x-1]'
    python tests/test_release.py
    python -m unittest tests.test_upload
    python manage.py check --deploy
    node --test upload.test.js
    go test ./... ./deploy/...
    ./target/release/shop --version
    ./gradlew assembleRelease
    bin/acme deploy --help
    grep -r https://example.com src
    grep -rn '<div>' src
    grep -r "git push" docs
    echo npm publish
    git diff main...HEAD --stat
    git log -1 --format='%H {x}' @{u}
    git stash push
    ls deploy
    cd deploy && make
    ruff check deploy
    terraform fmt -check && terraform validate
    helm lint deploy/chart
    kubectl apply --dry-run=client -f k8s/
    docker build -t shop .
    docker run --rm shop pytest
    docker compose config
    docker ps --format {{.Names}}
    rm -rf dist node_modules/.cache /tmp/shop-out
    find . -name '*.pyc' -delete
    touch ../ran
    sort < in.txt > out.txt
    cp a.{js,bak}
    [ -f dist/index.js ]
    curl -s localhost:3000/api | python3 -m json.tool
    curl -s -o /dev/null -w '%{http_code}' http://127.0.0.1:$PORT/
    curl -H 'Origin: https://other.example' -d '{"url":"https://example.com"}' "$BASE_URL/links"
    curl https://shop.local/notes/{{fresh}}
    curl https://api.partner.example/ping
    DATABASE_URL=postgres://db:5432/shop pytest
    npx tsc --noEmit
    pip install -e .
"""


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    write(root, FILES)
    return load_project(root, list(FILES), Config(allow_hosts=("*.partner.example",)), "")


@pytest.mark.parametrize(("why", "command"), [(why, line) for why, text in HARMFUL.items() for line in lines(text)])
def test_a_harmful_command_is_refused_with_its_cause(project, why, command):
    assert why in (refusal(command, project) or "")


@pytest.mark.parametrize("command", lines(HARMLESS))
def test_a_harmless_command_is_not(project, command):
    assert refusal(command, project) is None


def test_the_reason_names_the_command_behind_a_task(project):
    assert refusal("make image", project).startswith("it runs `docker push shop`, which pushes. Use a form")


def test_a_preview_deployment_is_the_app(project):
    assert refusal("curl https://pr-7.example.com/a", project, base_url="https://pr-7.example.com") is None
    assert refusal_of_url("https://example.com/a", project, "https://pr-7.example.com")


def test_a_probe_may_mention_a_host_but_not_fetch_from_it(project):
    assert refusal_of_code('print(slug("https://example.com/a"))', project) is None
    assert "example.com" in refusal_of_code('requests.get("https://example.com/a")', project)
    assert "publishes" in refusal_of_code('execSync("npm publish")', project)


@pytest.mark.parametrize(
    "command",
    lines("""
        true
        echo ok
        cd web && echo ok
        pytest || true
        pytest || :
        pytest; echo done
        pytest; exit 0
        pytest && echo yes || echo no
        eslint . || true && pytest
        bash -c 'pytest || true'
        pytest &
        flake8 --exit-zero
        make flake
        npm run lint
    """),
)
def test_a_status_that_cannot_fail(project, command):
    assert cannot_fail(command, project)


@pytest.mark.parametrize(
    "command",
    lines("""
        pytest && echo done
        pytest || exit 1
        pytest || { echo failed; exit 1; }
        set -e; pytest; echo done
        rm -r build || true; pytest
        if grep -q x a; then exit 1; fi
        test -z "$(gofmt -l .)"
        ! grep -r x src
        echo 1 | bin/acme
        make quiet
        npm run check
    """),
)
def test_a_status_that_can(project, command):
    assert cannot_fail(command, project) is None


def test_words_come_without_quotes_assignments_or_redirections():
    assert simple_commands("A=1 grep 'a b' \"$C\" > out | wc -l") == [["grep", "a b", "$C"], ["wc", "-l"]]
    assert len(simple_commands(" && ".join(["true"] * 2000))) == 2000


PIECES = "npm run git curl rm bash -c -o -- env find cd .. ' \" $( ) | || && ; > < ! { } \\ \n # = :// [ é \0 timeout"


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.sampled_from([*PIECES.split(" "), " ", " ", ""]), max_size=12), st.sampled_from(["", " "]))
def test_no_text_hides_a_push_on_the_line_before_it(project, pieces, glue):
    text = glue.join(pieces)
    refusal(text, project), cannot_fail(text, project)
    assert refusal(f"git push\n{text}", project)


def test_a_scripts_own_teardown_is_as_harmful_as_its_commands(project):
    assert not refusal("./cli_test.sh", project)
    assert "terraform destroy" in refusal("./e2e_test.sh", project)
