"""The stores that speak SQL, and the settings by which an activity calls a stored procedure."""

import re
from enum import Enum, auto

from adflint.service.activity_types import ACTIVITY_TYPES, Language

SQL_SENDERS = tuple(one for one in ACTIVITY_TYPES if one.runs_sql or Language.SQL in one.payloads.values())
# Paths from `typeProperties` to a procedure's name. Its arguments stand beside it.
PROCEDURE_NAMES = (
    ("storedProcedureName",),
    ("source", "sqlReaderStoredProcedureName"),
    ("sink", "sqlWriterStoredProcedureName"),
)
ARGUMENTS = "storedProcedureParameters"
TABLE_ARGUMENT = "storedProcedureTableTypeParameterName"


class Dialect(Enum):
    TSQL = auto()
    OTHER = auto()


_TSQL = (
    *("Sql", "SqlServer", "SqlMI", "SqlDW", "AzureSql", "AzureSqlDatabase", "AzureSqlMI", "AzureSqlDW"),
    *("AmazonRdsForSqlServer", "FabricSqlDatabase", "Warehouse", "DataWarehouse"),
)
_OTHERS = (
    *("Oracle", "AmazonRdsForOracle", "MySql", "AzureMySql", "MariaDB", "AzureMariaDB", "PostgreSql"),
    *("AzurePostgreSql", "Greenplum", "AmazonRedshift", "Snowflake", "Db2", "Informix", "Netezza", "SapHana"),
    *("Sybase", "Teradata", "Vertica", "GoogleBigQuery", "AzureDatabricksDeltaLake", "Hive", "Impala", "Spark"),
)
_DIALECTS = {name.lower(): Dialect.TSQL if name in _TSQL else Dialect.OTHER for name in (*_TSQL, *_OTHERS)}
# A driver that is only read from may have a language of its own. One that takes rows into a table speaks SQL.
_DRIVER_SINKS = ("odbcsink", "microsoftaccesssink")


def dialect_of(type_name: str) -> Dialect | None:
    """By the type of a source, a sink or a linked service. None if its queries may be in another language."""
    if type_name.lower() in _DRIVER_SINKS:
        return Dialect.OTHER
    return _DIALECTS.get(re.sub(r"(?:v2)?(?:source|sink)?$", "", type_name.lower()))
