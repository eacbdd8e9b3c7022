import sqlite3
import subprocess
import sys
import traceback
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from adbc_driver_postgresql import dbapi

import servers
from dataset_audit import AuditError, audit, fix, prepare
from tables import sound_table

TABLE = pd.concat([sound_table(600), sound_table(600).head(100)], ignore_index=True)
ODD_NAME = 'a"; drop table orders; --'


@pytest.fixture(scope="module")
def postgres():
    with servers.postgres() as port:
        url = f"postgresql://ann:{quote(servers.PASSWORD, safe='')}@127.0.0.1:{port}/postgres"
        with dbapi.connect(url, autocommit=True) as connection, connection.cursor() as cursor:
            for name in ("orders", ODD_NAME):
                cursor.adbc_ingest(name, pa.Table.from_pandas(TABLE))
            cursor.execute("create sequence counter")
        yield url


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def database(request):
    if request.param == "postgres":
        return request.getfixturevalue("postgres")
    if request.param == "sqlite":
        with closing(sqlite3.connect("shop.db")) as connection:
            for name in ("orders", ODD_NAME):
                TABLE.to_sql("t", connection, index=False)
                connection.execute('alter table t rename to "{}"'.format(name.replace('"', '""')))
    else:
        with duckdb.connect("shop.db") as connection:
            for name in ("orders", ODD_NAME):
                connection.from_arrow(pa.Table.from_pandas(TABLE)).create("t")
                connection.execute('alter table t rename to "{}"'.format(name.replace('"', '""')))
    return "shop.db"


def told(report):
    return [(finding.rule, finding.message) for finding in report.findings], report.score


def rows(database, **options):
    return audit(database, select="constant-column", **options).datasets[0].rows


def test_a_table_gives_the_findings_of_the_same_frame(database):
    assert told(audit(database, table="orders")) == told(audit(TABLE))


def test_a_query_or_a_name_that_needs_quoting(database):
    assert rows(database, query="select distinct * from orders -- once\n;") == 600
    assert rows(database, table=ODD_NAME) == rows(database, table="ORDERS") == 700


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "pick one with --table"),
        ({"table": "order"}, "did you mean 'orders'"),
        ({"table": "orders", "query": "select 1"}, "not both"),
        ({"query": "select * from orders where age < 0"}, "has no rows"),
        ({"query": "select nothing from orders"}, "nothing"),
    ],
)
def test_a_mistake_gets_one_line(database, options, cause):
    with pytest.raises(AuditError, match=cause) as error:
        audit(database, **options)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    "query",
    [
        "delete from orders returning *",
        "select 1; delete from orders",
        "with gone as (delete from orders returning *) select * from gone",
        "select nextval('counter')",
        "vacuum into 'copy.db'",
        "copy orders to 'copy.db'",
    ],
)
def test_no_query_can_write(database, query):
    with pytest.raises(AuditError):
        audit(database, query=query)
    assert rows(database, table="orders") == 700
    assert not Path("copy.db").exists()


def test_remedies_write_parquet_from_one_run_of_the_query(database, cli):
    query = "select * from orders order by random()"
    assert cli("prepare", database, "--query", query, "--test-size", "0.5", "--out", "ready").status == 0
    train, test = (pd.read_parquet(f"ready/{name}.parquet") for name in ("train", "test"))
    assert (len(train) + len(test), len(train.merge(test))) == (700, 0)
    assert cli("--config", "ready/dataset-audit.toml").status == 0
    assert len(fix(database, table="orders", drop_duplicates=True)) == 600


def test_tables_that_are_named_as_parts():
    with closing(sqlite3.connect("parts.db")) as connection:
        for name, table in {"train": TABLE[:600], "test": TABLE[600:], "notes": TABLE[:5]}.items():
            table.to_sql(name, connection, index=False)
    assert [each.rows_affected for each in audit("parts.db", select="train-test-overlap").findings] == [100]
    assert [len(each) for each in prepare("parts.db")] == [500, 100]


def test_a_column_of_sqlite_may_change_its_type(monkeypatch):
    monkeypatch.setattr("dataset_audit.io.read.parts.BATCH_ROWS", 50)
    with closing(sqlite3.connect("loose.db")) as connection, connection:
        connection.execute("create table t (a, b)")
        connection.executemany(
            "insert into t values (?, ?)", [(n if n < 190 else "lost", None if n < 99 else n / 2) for n in range(200)]
        )
    report = audit("loose.db", select="mixed-types")
    assert [(each.columns, each.rows_affected) for each in report.findings] == [(("a",), 10)]


def test_two_tables_of_one_file_are_two_datasets(cli):
    with closing(sqlite3.connect("shop.db")) as connection:
        for name in "ab":
            TABLE.to_sql(name, connection, index=False)
    Path("dataset-audit.toml").write_text(
        "".join(f'[[datasets]]\npath = "shop.db"\ntable = "{name}"\n' for name in "ab")
    )
    assert [each["table"] for each in cli("--select", "duplicates", "--format", "json").json["tables"]] == [
        "shop.db#a",
        "shop.db#b",
    ]


def test_a_table_of_a_file_that_is_no_database():
    TABLE.to_csv("orders.csv", index=False)
    with pytest.raises(AuditError, match="needs a database"):
        audit("orders.csv", table="orders")


def test_the_types_of_postgres(postgres):
    query = (
        "select (n / 7.0)::numeric(8, 2) as price, md5(n::text)::uuid as key,"
        " date '2024-01-01' + n as day, n % 2 = 0 as paid,"
        " array[n, 1.5]::float8[] as point, jsonb_build_object('a', n % 3) as extra from generate_series(1, 200) n"
    )
    written = fix(postgres, query=query)
    assert (written["price"][0], written["key"][0]) == (0.14, "c4ca4238-a0b9-2382-0dcc-509a6f75849b")
    types = [column.type for column in audit(postgres, query=query).datasets[0].columns]
    assert [types[place] for place in (0, 2, 4)] == ["number", "datetime", "vector"]


@pytest.mark.parametrize("spelling", ["escaped", "as typed", "as a parameter"])
def test_the_password_appears_nowhere(postgres, spelling, cli):
    escaped = quote(servers.PASSWORD, safe="")
    url = {
        "escaped": postgres.replace("postgresql", "postgresql+psycopg2"),
        "as typed": postgres.replace(escaped, servers.PASSWORD),
        "as a parameter": f"{postgres.replace(f':{escaped}', '')}?password={escaped}&sslmode=disable",
    }[spelling]
    formats = [
        f"--write={name}=report.{name}" for name in ("json", "html", "markdown", "sarif", "junit", "gitlab", "flagged")
    ]
    given = [url, "--table", "orders"]
    runs = [
        cli(*given, *formats, "--reference", url, "--baseline", "baseline.json", "--update-baseline"),
        cli("prepare", *given, "--out", "ready"),
        cli("fix", *given, "--drop-duplicates", "--out", "fixed.csv"),
        cli("init", *given),
        cli(url, url, "--table", "none"),
        cli(*given, "--test", url, "--test", "other"),
    ]
    assert [run.status for run in runs] == [0, 0, 0, 0, 2, 2]
    written = [path.read_bytes().decode("latin-1") for path in Path().rglob("*") if path.is_file()]
    assert "ann@127.0.0.1" in runs[0].out
    assert not [text for text in (*written, *(run.out + run.err for run in runs)) if "s3cr" in text]


def test_a_printed_command_runs_with_the_password_in_the_environment(postgres, cli, shell, monkeypatch):
    command = cli(postgres, "--table", "orders", "--format", "json").json["tables"][0]["prepare"]["command"]
    monkeypatch.setenv("PGPASSWORD", servers.PASSWORD)
    assert shell(command).status == 0


def test_a_refused_login_or_connection(postgres, cli):
    run = cli(postgres.replace("s3cr", "wrong"), "--table", "orders")
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert "password authentication failed" in run.err
    url = f"postgresql://ann:s3cret@127.0.0.1:{servers.free_port()}/shop"
    with pytest.raises(AuditError, match="refused") as error:
        audit(url, table="orders")
    assert "s3cret" not in "".join(traceback.format_exception(error.value))


def test_a_connection_that_drops_gives_no_partial_audit(postgres, cli):
    query = "select n, case when n = 900000 then pg_terminate_backend(pg_backend_pid()) end as ends"
    query += " from generate_series(1, 1000000) n"
    run = cli(postgres, "--query", query)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)


@pytest.mark.parametrize(
    ("module", "place", "extra"),
    [("adbc_driver_postgresql", "postgresql://127.0.0.1:1/shop", "sql"), ("fsspec.core", "s3://lake/a.csv", "remote")],
)
def test_a_missing_extra_is_named(module, place, extra):
    # In a process of its own, since a lazy import that another test has made is not made again.
    script = f"import sys; sys.modules[{module!r}] = None; from dataset_audit.__main__ import run; run()"
    run = subprocess.run([sys.executable, "-c", script, place], capture_output=True, text=True, check=False)
    assert (run.returncode, f"its `{extra}` extra" in run.stderr) == (2, True)
