import pytest

from reviewd.changemap.paths import is_test

TESTS = """
    mocks/user_service.go
    src/test/java/a/GenTest.java it-tests/src/main/java/Steps.java app/src/androidTest/kotlin/Rule.kt FooTests.cs
    Shop.UnitTests/Builder.cs Shop.Test/Builder.cs ShopUITests/Launch.swift src/main/window.test.ts a/tests.py
    tests/data.json test_a.py a_test.go app.e2e-spec.ts models/user_spec.rb cypress/support/a.js Button.cy.tsx
    src/parser_tests.rs base/a_unittest.cc src/__snapshots__/a.snap fixtures/upload/test.sh test_a.c test_a.rb
"""
OTHERS = """
    src/main/java/gen/GenTest.java src/main/java/me/test/Probe.java src/main/resources/test.sql requirements/tests.in
    requirements-test.txt docker-compose.test.yml tsconfig.spec.json openapi-spec.yaml docs/test.md pod_spec.go
    SpeedTest.vue loadTest.go latest.py .github/workflows/test.yml templates/test_email.html
    emails/test_email.tsx emails/test_email.mjml notify/test_message.go
"""


@pytest.mark.parametrize("path", [*TESTS.split(), *OTHERS.split()])
def test_what_is_a_test(path):
    assert is_test(path) == (path in TESTS.split())
