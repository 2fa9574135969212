def pytest_addoption(pluginmanager):
    pluginmanager.import_plugin("checkout")


# These run on the installed wheel, under `make check-python`.
collect_ignore = ["python/tests"]
