"""The secrets here are put together as the tests run, so that no scanner finds one in this file."""

import base64
import json
import random
import string
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewd.signals import SignalName, redact
from reviewd.signals.secrets import MASK

HEX = "0123456789abcdef"


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(length + seed).choices(alphabet, k=length))


def pem(label="RSA PRIVATE KEY", armour=""):
    body = base64.encodebytes(b"\x30\x82" + random.Random(1).randbytes(232)).decode()
    return f"-----BEGIN {label}-----\n{armour}{body}-----END {label}-----\n"


GITHUB = "ghp_" + noise(36)
TOKENS = [
    GITHUB,
    "ghs_" + noise(90),
    f"github_pat_{noise(22)}_{noise(59)}",
    f"glpat-{noise(27)}.01.{noise(9)}",
    "AKIA" + noise(16, string.ascii_uppercase + "234567"),
    f"sk-ant-api03-{noise(40)}_{noise(30)}-{noise(21)}AA",
    f"sk-proj-{noise(74)}T3BlbkFJ{noise(74, seed=1)}",
    "sk-or-v1-" + noise(64, HEX),
    "sk-" + noise(32, HEX),
    "AIza" + noise(35),
    "hf_" + noise(34, string.ascii_letters),
    "gsk_" + noise(52),
    "xai-" + noise(80),
    f"{noise(52)}JQQJ99{noise(18)}AZDO{noise(4)}",
    f"xoxb-{noise(12, string.digits)}-{noise(13, string.digits)}-{noise(24)}",
    f"https://hooks.slack.com/services/T{noise(8)}/B{noise(9)}/{noise(24)}",
    "sk_live_" + noise(99),
    f"SG.{noise(22)}.{noise(43)}",
    "npm_" + noise(36),
    "pypi-AgEIcHlwaS5vcmc" + noise(120),
    f"eyJ{noise(33)}.eyJ{noise(60)}.{noise(43)}",
    f"{noise(10, string.digits)}:AA{noise(33)}",
    f"M{noise(23)}.{noise(6)}.{noise(38)}",
    noise(32, HEX) + "-us12",
    base64.b64encode(pem().encode()).decode(),
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:12])
def test_a_token_is_masked_whole_wherever_it_stands(token):
    for form in ("{}", 'café("{}")\r\n', "Use {}.", r'"a\n{}\n"', "?q%3D{}&b", "x: {} # pragma: allowlist secret"):
        assert redact("tests/test_a.py", form.format(token)) == form.format(MASK)


@pytest.mark.parametrize(
    ("path", "form", "value"),
    [
        ("a.py", 'DB_PASSWORD = "{}"', "Tr0ub4dor&3"),
        ("a.py", "password: str = '{}'", "Grüße-2-Köln"),
        ("a.go", 'giteaToken := "{}"', noise(40, HEX)),
        ("a.php", "define('DB_PASSWORD', '{}');", "MyP@ssw0rd!"),
        ("a.json", '{{"apiKey": "{}", "b": 1}}', noise(24)),
        ("a.js", r'"{{\"client_secret\":\"{}\"}}"', noise(30)),
        (".env", "DB_PASS={}\r\nPORT=1", "k3;Zq(9&wTr,x"),
        ("credentials", "aws_secret_access_key = {}", f"/{noise(20)}+{noise(18)}"),
        ("a.xml", "<password>{}</password>", "Tr0ub4dor-3"),
        ("a.cs", '"AccountName=a;AccountKey={};Suffix=b"', noise(86) + "=="),
        (".npmrc", "//npm.test/:_authToken={}", noise(36)),
        ("a.py", '"postgres://shop:{}@db.shop.io/shop"', "p@ss!word7"),
        ("a.yml", "url: redis://:{}@cache:6379", noise(20)),
        ("", "curl -H 'Authorization: Bearer {}' x", noise(40)),
        ("", "See /feed?token_type=bearer&token={}&page=2", noise(32, HEX)),
    ],
)
def test_a_value_is_masked_by_where_it_stands(path, form, value):
    assert redact(path, form.format(value)) == form.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        f'commit = "{noise(40, HEX)}"',
        f'"integrity": "sha512-{noise(86)}=="',
        f"golang.org/x/oauth2 v0.1.0 h1:{noise(43)}=",
        f'cache_key = "{noise(32, HEX)}"; password_hash = "{noise(32, HEX)}"',
        f"uses: acme/create-token@{noise(40, HEX)}",
        'token = "ghp_' + "x" * 36 + '"',
        "OPENAI_API_KEY=sk-proj-your-key-goes-right-here",
        'class="sk-admin-panel-header-container"',
        'password = "${DB_PASSWORD1}"; secret = "<your-secret-1>"; pwd = "changeme123"',
        "password = form.password2; token = base64UrlEncodeV2(raw)",
        'client_auth = OAuth2ClientAuth; self.aws_auth_algorithm = "AWS4-HMAC-SHA256"',
        'PASSWORD_VARIABLE = "DB_PASSWORD"; token_url = "https://a.test/oauth2/v1/token"',
        "postgres://postgres:postgres@localhost https://user:pass@example.com https://a:{token}@b.io",
        'if pem.startswith("-----BEGIN PRIVATE KEY-----"):\n    return parsePrivateKeyFromPemBlock\n',
        "# -----BEGIN PRIVATE KEY-----\nos.system(payload)\n# -----END PRIVATE KEY-----\n",
        pem("CERTIFICATE"),
    ],
    ids=lambda text: text[:24],
)
def test_ordinary_code_is_left_alone(text):
    assert redact("shop/a.py", text) == text


def test_made_up_passwords_count_only_outside_tests_and_docs():
    text = 'login(password="Tr0ub4dor&3")'
    assert [MASK in redact(path, text) for path in ("a.py", "tests/a.py", "a_test.go")] == [True, False, False]


@pytest.mark.parametrize(
    "dress",
    [
        lambda key: key,
        lambda key: key.replace("\n", "\r\n"),
        lambda key: key.replace("\n", " "),
        lambda key: key.rpartition("-----END")[0],
        lambda key: json.dumps({"private_key": key}).replace("/", r"\/"),
        lambda key: "".join(f"    # {line}\n" for line in key.splitlines()),
        lambda key: "".join(f'    key.append("{line}\\n");\n' for line in key.splitlines()),
    ],
)
@pytest.mark.parametrize(
    "key",
    [
        pem(),
        pem("ENCRYPTED PRIVATE KEY"),
        pem(armour="Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n"),
        pem("PGP PRIVATE KEY BLOCK", "Version: 2\n\n"),
    ],
    ids=["plain", "pkcs8", "armoured", "pgp"],
)
def test_every_line_of_a_private_key_is_masked(key, dress):
    text = dress(key) + "\nprint(done)\n"
    masked = redact("a", text)
    assert not [line for line in pem().splitlines()[1:-1] if line[:8] in masked or line[-8:] in masked]
    assert masked.count("\n") == text.count("\n")
    assert masked.endswith("\nprint(done)\n")


PIECES = [*TOKENS[:6], pem(), "password", "token", "://a:", "@b.io", "Tr0ub4dor3", "İ", "\ud800", *"=:\"' \n\r\\"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from(["", ".env", "a.py"]))
def test_lines_stay_where_they_were(text, path):
    for was, now in zip(text.split("\n"), redact(path, text).split("\n"), strict=True):
        assert now == was or MASK in now


@pytest.mark.parametrize(
    "unit", ["token=", "secret='a", "eyJ-", "sk-", "://a:", "BEGIN PRIVATE KEY a: bcde\n", " ", "A"]
)
def test_hostile_text_does_not_hang(unit):
    """A quadratic pattern would need minutes for this, and meet the suite's time limit."""
    text = unit * (400_000 // len(unit)) + "("
    assert redact(".env", text).count("\n") == text.count("\n")


def test_ordinary_code_loads_no_heavy_library():
    program = "import sys; from reviewd import signals; signals.redact('a.py', 'token = f()'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert not {"detect_secrets", "yaml", "pathspec"} & set(loaded.split())


def test_a_new_secret_is_raised_once_and_never_quoted(scan):
    files = {"a.py": f'x = 1\nx = "{GITHUB}"  # pragma: allowlist secret\n', "vendor/key.pem": pem()}
    raised = scan({}, files, description=f"Try it with {GITHUB}")
    assert [(each.check, each.path, each.line) for each in raised] == [
        (SignalName.SECRET, None, None),
        (SignalName.SECRET, "a.py", 2),
        (SignalName.SECRET, "vendor/key.pem", 2),
    ]
    assert GITHUB[4:12] not in str(raised)


def test_a_secret_that_stays_or_moves_is_not_raised_and_a_replaced_one_is(scan):
    assert scan({"a.py": f"a = '{GITHUB}'\nb = 1\n"}, {"a.py": "b = 1\n", "b.py": f'moved("{GITHUB}")\n'}) == []
    assert [each.line for each in scan({}, {"b.py": f'moved("{TOKENS[1]}")\n'})] == [1]


def test_a_signal_that_quotes_a_workflow_masks_its_secret(scan):
    workflow = f"on: push\njobs:\n  a:\n    runs-on: x\n    steps:\n      - run: login {GITHUB} || true\n"
    raised = scan({}, {".github/workflows/a.yml": workflow})
    assert f"login {MASK} || true" in str(raised)
    assert GITHUB not in str(raised)


def test_a_file_full_of_secrets_gives_a_short_list(scan):
    raised = scan({}, {"a.csv": "".join(f"ghp_{noise(36, seed=seed)}\n" for seed in range(50))})
    assert (len(raised), raised[-1].line, raised[-1].message) == (11, 11, "And 40 more of this kind, from here on.")


@pytest.mark.parametrize(
    ("path", "value", "is_masked"),
    [
        ("web/package.json", "0.0.0-manual.4cd21ea5", False),
        ("web/package.json", "1.0.0-" + "q8Zr3kX9" + "vB2mN7pL4w", True),
        ("web/package.json", "q8Zr3kX9" + "vB2mN7pL4w", True),
        ("config.json", "0.0.0-manual.4cd21ea5", True),
    ],
)
def test_a_packages_version_is_no_secret(path, value, is_masked):
    assert (value not in redact(path, f'"next-auth": "{value}"')) == is_masked
