import pytest

from logs import Log

pytest.register_assert_rewrite("sessions")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--seeded-weights", action="store_true", help="download nothing: give the models random weights")


@pytest.fixture(scope="session")
def seeded_weights(request: pytest.FixtureRequest) -> bool:
    return request.config.getoption("--seeded-weights")


@pytest.fixture(scope="session", autouse=True)
def shared_programs() -> object:
    from sessions import keep_programs  # Only now, so that pytest rewrites its assertions.

    return keep_programs()


@pytest.fixture
def log(capfd: pytest.CaptureFixture[str]) -> Log:
    return Log(capfd)
