"""Everyday table work as Sheets users write it, each with a twin in DuckDB's SQL over the same CSV files.

The data is a help desk's tickets. At scale 1 a twin takes roughly 20 to 200 ms, and the scale multiplies the rows.
"""

import datetime
import random
from collections.abc import Callable, Iterable, Iterator

from peers import Twins

FIRST_DAY = datetime.date(2024, 1, 1)
DAYS = 730
TEAMS = ["Billing", "Accounts", "Hardware", "Network", "Mobile", "Security"]
STATES = ["open", "waiting", "solved", "closed"]
TOPICS = ["printer", "password", "invoice", "laptop", "refund", "router", "licence", "backup", "screen", "email"]
AGENTS = 120
TICKET_COLUMNS = "ticket TEXT, opened DATE, client TEXT, agent TEXT, team TEXT, state TEXT, minutes INT, subject TEXT"


def day(index: int) -> str:
    return (FIRST_DAY + datetime.timedelta(index)).isoformat()


def client(index: int) -> str:
    return f"user{index * 7919 % 1_000_003}@firm{index % 97}.example"


def agent(index: int) -> str:
    return f"Agent {chr(65 + index % 26)}{index}"


def tickets(rows: int) -> Iterator[str]:
    """Two years of tickets in the order of their opening, about eight for each client."""
    draw = random.Random(2)
    days = [day(index) for index in range(DAYS)]
    yield "ticket,opened,client,agent,team,state,minutes,subject"
    for row in range(rows):
        yield (
            f"T-{100_000 + row},{days[row * DAYS // rows]},{client(draw.randrange(max(1, rows // 8)))},"
            f"{agent(draw.randrange(AGENTS))},{draw.choice(TEAMS)},{draw.choice(STATES)},{draw.randint(1, 600)},"
            f"Problem with {draw.choice(TOPICS)} in room {draw.randint(100, 999)}"
        )


def sql_view(name: str, file: str, columns: str) -> str:
    types = ", ".join("{}: '{}'".format(*column.split()) for column in columns.split(", "))
    source = f"read_csv('{file}', header = true, auto_detect = false, columns = {{{types}}})"
    return f"CREATE VIEW {name} AS FROM {source};\n"


def workload(rows: float, formulas: str, total: str, sql: str, columns: str = "", other: Iterable[str] = ()) -> Twins:
    """The sheet Tickets has the tickets in A:H, and Other any second table. `{last}` is the last row of the tickets."""
    count = max(1, round(rows))
    sheet = '[Tickets]\ntable A1 from "data.csv"\n' + formulas.replace("{last}", str(count + 1))
    sheet += f"\nTickets!Z1 = {total}\nname answer = Tickets!Z1\n"
    views = sql_view("tickets", "data.csv", TICKET_COLUMNS)
    if columns:
        sheet += '[Other]\ntable A1 from "other.csv"\n'
        views += sql_view("other", "other.csv", columns)
    return Twins(sheet, views + sql, tickets(count), other)


def running_by_team(scale: float) -> Twins:
    """The team's minutes up to each ticket's day."""
    return workload(
        60_000 * scale,
        'I2:I{last} = SUMIFS(G:G, E:E, E2, B:B, "<=" & B2)',
        "AVERAGE(I2:I)",
        "SELECT avg(total) FROM (SELECT sum(minutes) OVER (PARTITION BY team ORDER BY opened) AS total FROM tickets)",
    )


def median_by_agent(scale: float) -> Twins:
    return workload(
        50_000 * scale,
        "I2:I{last} = G2 - ARRAYFORMULA(MEDIAN(IF(D$2:D = D2, G$2:G)))",
        "SUMSQ(I2:I)",
        "SELECT sum(gap ^ 2) FROM (SELECT minutes - median(minutes) OVER (PARTITION BY agent) AS gap FROM tickets)",
    )


def rank_by_sumproduct(scale: float) -> Twins:
    return workload(
        40_000 * scale,
        "I2:I{last} = SUMPRODUCT((E$2:E = E2) * (G$2:G > G2)) + 1",
        "SUM(I2:I)",
        "SELECT sum(place) FROM (SELECT rank() OVER (PARTITION BY team ORDER BY minutes DESC) AS place FROM tickets)",
    )


def joined_history(scale: float) -> Twins:
    """Each client's open tickets, as one text."""
    return workload(
        60_000 * scale,
        """[Report]
A1 = UNIQUE(Tickets!C2:C)
B1 = MAP(A1:A, LAMBDA(who, IF(who = "", ,
  ARRAYFORMULA(TEXTJOIN(", ", TRUE, IF((Tickets!C2:C = who) * (Tickets!F2:F = "open"), Tickets!A2:A, ""))))))""",
        "SUMPRODUCT(LEN(Report!B1:B))",
        """SELECT sum(length(list))
FROM (SELECT string_agg(ticket, ', ') AS list FROM tickets WHERE state = 'open' GROUP BY client)""",
    )


def repeat_number(scale: float) -> Twins:
    """Which of the client's tickets this is, and how long the previous one took."""
    return workload(
        80_000 * scale,
        """I2:I{last} = COUNTIF(C$2:C2, C2)
J3:J{last} = IF(I3 > 1, XLOOKUP(C3, C$2:C2, G$2:G2, 0, 0, -1), 0)""",
        "SUM(I2:J)",
        """SELECT sum(n + before) FROM (
  SELECT row_number() OVER earlier AS n, lag(minutes, 1, 0) OVER earlier AS before FROM tickets
  WINDOW earlier AS (PARTITION BY client ORDER BY ticket))""",
    )


def monthly_report(scale: float) -> Twins:
    """A grid of agents by months, on a helper column."""
    return workload(
        120_000 * scale,
        """I2:I{last} = TEXT(B2, "yyyy-mm") & " " & F2
[Report]
A2 = SORT(UNIQUE(Tickets!D2:D))
B1:Y1 = TEXT(EDATE(DATE(2024, 1, 1), COLUMN() - 2), "yyyy-mm")
B2:Y121 = IFERROR(AVERAGEIFS(Tickets!$G:$G, Tickets!$D:$D, $A2, Tickets!$I:$I, B$1 & " solved"), 0)""",
        "SUM(Report!B2:Y121)",
        """SELECT sum(mean) FROM (
  SELECT avg(minutes) AS mean, strftime(opened, '%Y-%m') || ' ' || state AS label FROM tickets GROUP BY agent, label)
WHERE label LIKE '% solved'""",
    )


def rates() -> Iterator[str]:
    yield "agent,since,rate"
    for index in range(AGENTS * 8):
        yield f"{agent(index % AGENTS)},{day(index // AGENTS * 90 - index % 7)},{20 + index * 13 % 50}"


def rate_in_force(scale: float) -> Twins:
    """The agent's latest rate on or before the day."""
    return workload(
        60_000 * scale,
        "I2:I{last} = G2 * LOOKUP(2, 1 / ((Other!A$2:A = D2) * (Other!B$2:B <= B2)), Other!C$2:C)",
        "SUM(I2:I)",
        """CREATE TABLE work AS SELECT agent, opened, minutes FROM tickets;
SELECT sum(minutes * rate) FROM work ASOF JOIN other ON work.agent = other.agent AND opened >= since""",
        "agent TEXT, since DATE, rate INT",
        rates(),
    )


def top_of_client(scale: float) -> Twins:
    """The client's longest ticket that is not closed, through a named function."""
    return workload(
        40_000 * scale,
        """function LONGEST(who, clients, states, times) =
  IFNA(INDEX(SORT(FILTER(times, clients = who, states <> "closed"), 1, FALSE), 1), 0)
I2:I{last} = LONGEST(C2, C$2:C, F$2:F, G$2:G)""",
        "SUM(I2:I)",
        """SELECT sum(longest)
FROM (SELECT max(minutes) FILTER (state <> 'closed') OVER (PARTITION BY client) AS longest FROM tickets)""",
    )


def query_groups(scale: float) -> Twins:
    return workload(
        150_000 * scale,
        """[Report]
A1 = QUERY(Tickets!A:H, "select year(B), month(B), E, count(A), max(G) "
  & "where H contains 'printer' or F = 'open' group by year(B), month(B), E", 1)""",
        "SUMPRODUCT(Report!D2:D, Report!E2:E)",
        """SELECT sum(n * most) FROM (
  SELECT count(ticket) AS n, max(minutes) AS most FROM tickets WHERE contains(subject, 'printer') OR state = 'open'
  GROUP BY year(opened), month(opened), team)""",
    )


def deadlines(scale: float) -> Twins:
    """Date arithmetic on each row."""
    return workload(
        100_000 * scale,
        """I2:I{last} = EOMONTH(B2, 0) - B2 + WEEKDAY(B2, 2) + ISOWEEKNUM(B2)
J2:J{last} = IF(AND(F2 = "open", REGEXMATCH(H2, "pass|licen")), DATEDIF(B2, DATE(2026, 1, 1), "D"), 0)""",
        "SUM(I2:J)",
        """SELECT sum(last_day(opened) - opened + isodow(opened) + week(opened)
  + if(state = 'open' AND regexp_matches(subject, 'pass|licen'), DATE '2026-01-01' - opened, 0)) FROM tickets""",
    )


def distinct_pairs(scale: float) -> Twins:
    """Which firms each agent has served, in order."""
    return workload(
        100_000 * scale,
        'J2 = SORT(UNIQUE(FILTER({D2:D, MID(C2:C, FIND("@", C2:C) + 1, 99)}, G2:G > 30)))',
        "SUMPRODUCT(LEN(J2:K))",
        """CREATE TABLE pairs AS SELECT DISTINCT agent, substr(client, strpos(client, '@') + 1, 99) AS firm
FROM tickets WHERE minutes > 30 ORDER BY ALL;
SELECT sum(length(agent) + length(firm)) FROM pairs""",
    )


def database_report(scale: float) -> Twins:
    """Two statistics for each of a thousand clients, by the database functions and by alternatives."""
    return workload(
        80_000 * scale,
        """Other!B2:B1001 = DSUM(Tickets!A:H, "minutes", {"client", "minutes"; A2, ">60"})
Other!C2:C1001 = SUMPRODUCT((Tickets!C$2:C = A2) * ((Tickets!F$2:F = "open") + (Tickets!F$2:F = "waiting")))""",
        "SUM(Other!B2:C)",
        """SELECT sum(if(minutes > 60, minutes, 0) + (state IN ('open', 'waiting'))::INT)
FROM tickets JOIN other USING (client)""",
        "client TEXT",
        ["client", *map(client, range(1000))],
    )


TABLES: dict[str, Callable[[float], Twins]] = {
    make.__name__: make
    for make in (
        running_by_team,
        median_by_agent,
        rank_by_sumproduct,
        joined_history,
        repeat_number,
        monthly_report,
        rate_in_force,
        top_of_client,
        query_groups,
        deadlines,
        distinct_pairs,
        database_report,
    )
}
