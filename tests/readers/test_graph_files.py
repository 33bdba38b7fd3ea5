import gzip
import json
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import mmwrite
from scipy.sparse import csr_array, save_npz

from attention_spectra import InputError, load_graph
from attention_spectra.graphs.families import family_graph
from attention_spectra.graphs.family_names import MOST_NODES
from attention_spectra.graphs.nouns import NOUNS

# A triangle with a tail.
PLAIN = {("a", "b"): 1, ("b", "c"): 1, ("a", "c"): 1, ("c", "d"): 1}
WEIGHTED = PLAIN | {("b", "c"): 2.5}
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("graphs") / "my graph.csv"


def read(path, text, **options):
    """A slash stands for a line break."""
    path.write_text(text.replace("/", "\n"), encoding="utf-8")
    return load_graph(path, **options)


def edges(graph):
    return {
        tuple(sorted((graph.words[a], graph.words[b]))): graph.adjacency[a, b]
        for a, b in np.argwhere(graph.adjacency)
    }


def networkx_edges(network):
    return {
        tuple(sorted((str(a), str(b)))): weight
        for a, b, weight in network.edges(data="weight", default=1)
    }


@pytest.mark.parametrize(
    "text",
    [
        "a,b/b,c/c,a/c,d",
        "a b/b\tc/c   a # remark/c\td",
        "source,target/a,b/b,c/c,a/c,d",
        "Rail map;/;/TO;FROM/a ; b/b ; c/c ; a/c ; d/;",
        "My rail map/a b/b c/c a/c d",
        "My map/from to/a b/b c/c a/c d",
        "node1\tnode2/a\tb/b\ta/b\tc/c\tb/c\ta/a\tc/c\td/d\tc",
        "Person A,Person B,note/a,b,x/b,c,/c,a,/c,d,y",
        "origin,destination,year/a,b,1999/b,c,2003/c,a,2003/c,d,2010",
        ",0,1/0,a,b/1,b,c/2,c,a/3,c,d",
        "0,1/a,b/b,c/c,a/c,d",
        '"V1" "V2"/"1" "a" "b"/"2" "b" "c"/"3" "c" "a"/"4" "c" "d"',
        "1,a,b/2,b,c/3,c,a/4,c,d",
        "id,u,v/7,a,b/8,b,c/9,c,a/12,c,d",
        "source,target/a,b/b,c/source,target/c,a/c,d/a,b",
        "| from | to |/|---|---|/| a | b |/| b | c |/| c | a |/| c | d |",
        "a b {}/b c {'color': 'red', 'x': 3}/c a {}/c d {}",
        ",a,b,c,d/a,0,1,1,0/b,1,0,1,0/c,1,1,0,1/d,0,0,1,0",
        "Map,,,,/node,D,C,B,A/a,,1,1,/b,,1,,1/c,1,,1,1/d,,1,,",
        "a b c d/a 0 1 1 0/b 1 0 1 0/c 1 1 0 1/d 0 0 1 0",
        "a,b,c,d/0,1,1,0/1,0,1,0/1,1,0,1/0,0,1,0",
        "a,0,1,1,0/b,1,0,1,0/c,1,1,0,1/d,0,0,1,0",
        ",a,b,c,d/0,0,1,1,0/1,1,0,1,0/2,1,1,0,1/3,0,0,1,0",
        ",V1,V2,V3,V4/a,0,1,1,0/b,1,0,1,0/c,1,1,0,1/d,0,0,1,0",
        ",a,b,c,d/a,-/b,1,-/c,1,1,-/d,0,0,1,-",
        ",a,b,c,d,note/a,0,1,1,0,x/b,1,0,1,0,/c,1,1,0,1,x/d,0,0,1,0,x",
        "d,c,b,a,/0,1,1,0,a/0,1,0,1,b/1,0,1,1,c/0,1,0,0,d",
    ],
)
def test_forms_of_a_plain_graph(path, text):
    assert edges(read(path, text)) == PLAIN


@pytest.mark.parametrize(
    "text",
    [
        "a,b,1/b,c,2.5/c,a,1/c,d,1",
        "a b 1,0/b c 2,5/c a 1,0/c d 1,0",
        "Von;Nach;Anzahl/a;b;1/b;c;2,5/c;a;1/c;d;1",
        "hero,ally,score/a,b,1/b,c,2.5/c,a,1/c,d,1",
        'weight,target,source/1,a,b/"2,5",b,c/1,c,a/1,c,d',
        "0 a b 1/1 b c 2.5/2 c a 1/3 c d 1",
        "# weight source target/1 a b/2.5 b c/1 c a/1 c d",
        "a,b,{}/b,c,{'x': 1, 'weight': np.float64(2.5)}/c,a,{}/c,d,{'weight': 1}",
        "Id,Source,Target,Type,Label,Weight/0,a,b,Undirected,,1/1,b,c,Undirected,,2.5/"
        "2,c,a,Undirected,,1/3,c,d,Directed,,1/4,d,c,Directed,,1",
        ";a;b;c;d/a;0;1;1;0/b;1;0;2,5;0/c;1;2,5;0;1/d;0;0;1;0",
    ],
)
def test_forms_of_a_weighted_graph(path, text):
    assert edges(read(path, text)) == WEIGHTED


def test_names_survive_as_typed(path):
    names = ("NA", "null", "C#", "007", "7", "São Paulo", "#tag", "=1+1", "<b>", "target")
    rows = "/".join(f"{a},{b}" for a, b in zip(names, names[1:] + names[:1], strict=True))
    assert read(path, rows).words == read(path, f"source,target/{rows}").words == names


def test_one_name_in_two_encodings_is_one_node(path):
    assert read(path, "é a,b/b,c/c,e\u0301\xa0a").words == ("é a", "b", "c")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0 1/1 2", {("0", "1"): 1, ("1", "2"): 1}),
        ("0 1/1 0", {("apple", "bird"): 1}),
        ("0 1 2/1 0 0/2 0 0", {("apple", "bird"): 1, ("apple", "car"): 2}),
        ("0 1 1/1 2 1/2 0 3", {("0", "1"): 1, ("1", "2"): 1, ("0", "2"): 3}),
        ("from,to,weight/0,1,2/1,2,1/2,0,1", {("0", "1"): 2, ("1", "2"): 1, ("0", "2"): 1}),
        ("0,1,2/0,1,0/1,0,1/0,1,0", {("0", "1"): 1, ("1", "2"): 1}),
        (",source,target/source,0,2/target,2,0", {("source", "target"): 2}),
        ("node1,node2/node2,node3", {("node1", "node2"): 1, ("node2", "node3"): 1}),
        ("hub,1/1,2", {("1", "hub"): 1, ("1", "2"): 1}),
        ("1,5,6/2,6,7/3,7,8/4,8,5", {("5", "6"): 1, ("6", "7"): 1, ("7", "8"): 1, ("5", "8"): 1}),
    ],
)
def test_tables_that_resemble_another_form(path, text, expected):
    assert edges(read(path, text)) == expected


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a,b/b,c/a,b", "1 repeated edge counted once"),
        ("a,b/b,a/b,c", "only some edges are listed in both directions"),
        ("source,target/a,b/b,c/c,a", "could be one-way, but are read as undirected"),
        ("1 6 2/2 1 3/3 2 4/4 3 5/5 4 6/6 5 1", "read as an edge list with weights.*.adjlist"),
        ("4 3/3 2/2 1/1 4", "equals the counts.*read as an edge"),
        ("1 2 1082040961/2 3 1082155839/1 4 1082414391/4 3 1082439619", "column 3 was read as"),
        ("a,b/b,b/b,c", "'b', have an edge to themselves"),
        ("a,b/b,c/c,A", "'a' and 'A'"),
        ("from,to,km/a,b,3/b,c,4", "left out the column 'km'"),
        ("0,1/0,2/2,3/3,1", "line 1 was read as the edge 0 – 1"),
        ("0,1,2/0,2,0.5/2,3,0.5/3,1,4", "line 1 was read as the edge 0 – 1"),
    ],
)
def test_decisions_are_announced(path, caplog, text, said):
    read(path, text)
    assert re.search(said, caplog.text)


@pytest.mark.parametrize("text", ["0 1/0 2/2 3", "from,to/0,1/0,2/2,3", "0,1/a,b/b,c"])
def test_an_edge_that_cannot_be_pandas_header_passes_in_silence(path, caplog, text):
    read(path, text)
    assert "pandas" not in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("d,e/a,b/b,c", r"2 components, of sizes 3 \(with .a.\), 2 \(with .d.\).*walk.component"),
        ("n1,n2/n3,n4/n4,n5", "disconnected"),
        ("hero,ally/a,b/b,c", "if line 1 is a title or header"),
        ("source,target", "empty"),
        ("a,b,1/b,c,-1", "negative"),
        ("a,b,1/b,a,2/b,c,1", "differ in weight"),
        ("a,b,1/b,c,1/a,b,2", "line 3: the edge a – b has the weights 1 and 2"),
        ("source,target,type/a,b,Directed/b,a,Directed/b,c,Directed", "b → c has no way back"),
        ("0 1 0/0 0 1/1 0 0", "directed"),
        ("1 1 0/1 1 1/0 1 1", "may be an adjacency table or an edge list"),
        ("1 2 3/2 3 4/3 4 1/4 1 2", "may hold row numbers or nodes"),
        ("1,2,NA/2,3,1/3,1,1/3,4,1", "no value for the weight in line 1"),
        ("a,b,1/b,c/c,a,1", "no value for the weight in line 2"),
        ('a,b,"1,250"/b,c,3', "line 1, the weight: '1,250' may be 1250 or 1.25"),
        ("a,b/b,c/c/c,d", "line 3 .* lacks a node"),
        ("a/a,b/b,c", "line 1 .* lacks a node"),
        ("a b/b New York/b c", "line 2 has 3 cells"),
        ("a,b,c/b,c,d", "third column"),
        ('a,b/b,"c/d"', "line 2: .*line break"),
        (",a,b,c/a,0,1,1/b,1,0,1/z,1,1,0", "different nodes \\('c' and 'z'\\)"),
        (",a,b,c/a,0,1,1/b,1,0,x/c,1,1,0", "line 3, column 'c'"),
        (",a,b,All/a,0,1,1/b,1,0,1/All,1,1,2", "totals"),
        ("0 1 0 0 1/1 0 1 0 0/0 1 0 1 0", "must be square"),
        ("<?xml version='1.0'?><graphml>", "not valid GraphML"),
        ("4 5/1 2/2 3/3 4/4 1/1 3", "line 1 equals the counts of the rest"),
        ("a b c/b d/c d/d", "adjacency list.*\\.adjlist"),
        ("From,To,Hours/a,b,3/b,a,2/b,c,4", "'Hours' gives the weights, and `weight: none`"),
        ("% asym unweighted/1 2/2 3", "`directed: false`"),
    ],
)
def test_refusals_name_the_file_and_the_cause(path, text, message):
    with pytest.raises(InputError, match=f"my graph.csv: .*{message}"):
        read(path, text)


def test_the_largest_graph_and_one_node_more(path):
    ring = family_graph(f"ring-{MOST_NODES}")
    np.savetxt(path, ring.adjacency, fmt="%d")
    assert load_graph(path).fingerprint == ring.fingerprint
    chain = [f"{node},{node + 1}" for node in range(MOST_NODES)]
    assert len(read(path, "/".join(chain[:-1])).words) == MOST_NODES
    with pytest.raises(InputError, match=f"over {MOST_NODES} nodes"):
        read(path, "/".join(chain))


@pytest.mark.parametrize("data", [True, False, ["weight"]])
@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
def test_the_karate_club_keeps_its_numbering(path, data, delimiter):
    club = nx.karate_club_graph()
    nx.write_edgelist(club, path, data=data, delimiter=delimiter)
    graph = load_graph(path)
    assert graph.words == tuple(map(str, range(34)))
    expected = nx.to_numpy_array(club, weight="weight" if data else None)
    np.testing.assert_array_equal(graph.adjacency, expected)


def test_node_numbers_saved_as_floats_keep_their_order(path):
    club = nx.karate_club_graph()
    np.savetxt(path, list(club.edges))
    np.testing.assert_array_equal(load_graph(path).adjacency, nx.to_numpy_array(club, weight=None))


def test_graphml_labels_name_the_nodes(path):
    network = nx.path_graph(3)
    nx.set_node_attributes(network, dict(enumerate(["NA", "b & c", "é"])), "label")
    nx.write_graphml(network, path)
    assert load_graph(path).words == ("NA", "b & c", "é")


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (nx.path_graph(3, nx.DiGraph), "directed"),
        (nx.Graph({0: [1], 2: []}), "disconnected"),
        (nx.Graph(), "empty"),
        (nx.Graph([(0, 1, {"weight": "heavy"})]), "'heavy'"),
    ],
)
def test_graphml_refusals(path, network, message):
    nx.write_graphml(network, path)
    with pytest.raises(InputError, match=f"my graph.csv: .*{message}"):
        load_graph(path)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gird-4x4", "as in grid-4x4"),
        ("cycle-10", "as in ring-10"),
        ("karate", "neither built in nor a file"),
        ("absent.csv", "absent.csv: no such file"),
        (None, "give a name"),
    ],
)
def test_unknown_names(name, message):
    with pytest.raises(InputError, match=message):
        load_graph(name)


def test_a_format_that_would_pass_for_an_edge_list_is_refused(tmp_path):
    with pytest.raises(InputError, match="export GraphML"):
        read(tmp_path / "a.sif", "a pp b/b pp c")


def weighted_network(kind=nx.Graph):
    return kind((a, b, {"weight": float(weight)}) for (a, b), weight in WEIGHTED.items())


WRITERS = {
    "graphml": nx.write_graphml,
    "gexf": nx.write_gexf,
    "gml": nx.write_gml,
    "pajek": nx.write_pajek,
    "lines": nx.write_multiline_adjlist,
    "json": lambda network, file: file.write_text(json.dumps(nx.node_link_data(network))),
    "parquet": lambda network, file: nx.to_pandas_edgelist(network).to_parquet(file),
    "xlsx": lambda network, file: nx.to_pandas_adjacency(network).to_excel(file, engine="openpyxl"),
}


@pytest.mark.parametrize("form", WRITERS)
def test_a_format_is_known_by_its_start_whatever_its_name_and_also_packed(path, form):
    WRITERS[form](weighted_network(), path)
    assert edges(load_graph(path)) == WEIGHTED
    path.write_bytes(gzip.compress(path.read_bytes()))
    assert edges(load_graph(path)) == WEIGHTED
    assert edges(load_graph(path, weight=None)) == PLAIN


def test_matrix_market_and_adjacency_lists(tmp_path):
    network = weighted_network()
    for matrix in (nx.to_scipy_sparse_array(network), nx.to_numpy_array(network)):
        mmwrite(tmp_path / "a.mtx", matrix)
        graph = load_graph(tmp_path / "a.mtx")
        assert graph.words == ("1", "2", "3", "4")
        np.testing.assert_array_equal(graph.adjacency, nx.to_numpy_array(network))
    nx.write_adjlist(network, tmp_path / "a.txt")
    assert edges(load_graph(tmp_path / "a.txt")) == PLAIN
    assert edges(read(tmp_path / "a.adjlist", "a b c/b a c//c a b d/d c")) == PLAIN


def graphml(edge, default="undirected"):
    return (
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns" '
        'xmlns:y="http://www.yworks.com/xml/graphml">'
        '<key id="v" for="edge" attr.name="value" attr.type="double"/>'
        f'<key id="y" for="edge" yfiles.type="edgegraphics"/><graph edgedefault="{default}">'
        f'<node id="a"/><node id="b"/><edge source="a" target="b">{edge}</edge></graph></graphml>'
    )


def yed(head):
    line = f'<y:PolyLineEdge><y:Arrows source="none" target="{head}"/></y:PolyLineEdge>'
    return graphml(f'<data key="y">{line}</data>', "directed")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (graphml('<data key="v">4</data>'), {("a", "b"): 4}),
        (yed("none"), {("a", "b"): 1}),
        ("% bip unweighted\n1 1\n2 1\n", {("a1", "b1"): 1, ("a2", "b1"): 1}),
        ("gi|1|x\tgi|2|x\n", {("gi|1|x", "gi|2|x"): 1}),
        ("source,target\np|1|a,p|2|b\n", {("p|1|a", "p|2|b"): 1}),
        (
            "#node1\tnode2\tp\tq\tr\nA\tB\t0\t.1\t.9\nB\tC\t0\t0\t.8\n",
            {("A", "B"): 1, ("B", "C"): 1},
        ),
        ('*Vertices\t2\n1 "a"\n2 "b"\n*Edges\n1 2\n', {("a", "b"): 1}),
        (
            'graph [ node [ id 0 label "a 1e3" ] node [ id 1 label "b" ]\n'
            "edge [ source 0 target 1 weight 5e-05 ] ]",
            {("a 1e3", "b"): 5e-5},
        ),
        (
            '{"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": "b", "target": "a"}]}',
            {("a", "b"): 1},
        ),
        ("% sym posweighted\n1 2 3 1700000000\n", {("1", "2"): 3}),
        ("(0, 0) (0, 1) {'weight': 2}\n", {("(0, 0)", "(0, 1)"): 2}),
        ('% x\n*Vertices 2\n1 "a b"\n2 "c"\n*Arcs\n*Edges\n1 2 3\n', {("a b", "c"): 3}),
        (
            'Creator "me"\ngraph\n[ node [ id 0 label "é" ] node [ id 1 label "ü" ]\n'
            "edge [ source 0 target 1 value 2 ] edge [ source 1 target 0 value 2 ] ]",
            {("é", "ü"): 2},
        ),
        (
            '{"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 1, "target": 0}]}',
            {("a", "b"): 1},
        ),
    ],
)
def test_what_other_programs_write(path, text, expected):
    path.write_text(text, encoding="utf-8")
    assert edges(load_graph(path)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (yed("standard"), "`directed: false`"),
        ("*Vertices 3\n1 a\n2 b\n3 c\n*Edgeslist\n1 2 3\n2 3", r"then \*Edges"),
        ("*Vertices 3\n1 a\n2 b\n3 a\n*Edges\n1 2\n2 3", "its own label"),
        ("%%MatrixMarket matrix array real general\n99999 99999\n1\n", "the limit"),
        ("%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 2\n", "must be square"),
    ],
)
def test_what_a_library_would_misread_is_refused(path, text, message):
    path.write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        load_graph(path)


def test_weight_names_a_column_or_none(path):
    text = "from,to,count,km/a,b,9,1/b,c,9,2.5/c,a,9,1/c,d,9,1"
    assert set(edges(read(path, text)).values()) == {9}
    assert edges(read(path, text, weight="km")) == WEIGHTED
    assert edges(read(path, f"{text}/b,a,3,NA", weight=None)) == PLAIN
    with pytest.raises(InputError, match=r"`weight` is 'miles', but the edges have .*'km'"):
        read(path, text, weight="miles")


def test_one_way_edges_go_both_ways_only_on_request(path, caplog):
    arcs = weighted_network(nx.DiGraph)
    arcs.add_weighted_edges_from([("b", "c", 2.0), ("c", "b", 3.0)])
    nx.write_gml(arcs, path)
    for source in (path, arcs, nx.to_pandas_adjacency(arcs)):
        with pytest.raises(InputError, match=r"no way back.*`directed: false`"):
            load_graph(source)
        assert edges(load_graph(source, directed=False)) == WEIGHTED
    assert caplog.text.count("1 of the edges have a weight each way") == 3
    with pytest.raises(InputError, match="not strongly connected"):
        load_graph(path, directed=True)


@pytest.mark.parametrize("network", [weighted_network(), nx.karate_club_graph(), nx.path_graph(4)])
def test_graphs_in_memory(network):
    table, listing = nx.to_pandas_adjacency(network), nx.to_pandas_edgelist(network)
    unnamed = pd.DataFrame(listing.to_numpy())
    for source in (network, table, table.iloc[:, ::-1], listing, listing[::-1], unnamed):
        assert edges(load_graph(source)) == networkx_edges(network)
    for source in (table.to_numpy(), nx.to_scipy_sparse_array(network), pd.DataFrame(table.values)):
        np.testing.assert_array_equal(load_graph(source).adjacency, table)
    for source in (table > 0, table.to_numpy() > 0):
        np.testing.assert_array_equal(load_graph(source).adjacency, table > 0)


def test_the_first_argument_keeps_its_earlier_name():
    assert len(load_graph(name_or_path="ring-5").words) == 5


@st.composite
def networks(draw, names):
    nodes = draw(st.lists(names, min_size=3, max_size=9, unique=True))
    network = nx.Graph(
        (node, draw(st.sampled_from(nodes[:k]))) for k, node in enumerate(nodes) if k
    )
    pairs = st.lists(st.sampled_from(nodes), min_size=2, max_size=2, unique=True)
    network.add_edges_from(draw(st.lists(pairs, max_size=8)))
    for *_, attributes in network.edges(data=True):
        attributes["weight"] = draw(st.integers(1, 20_000)) / 4
    return network


AWKWARD = st.sampled_from(["NA", "null", "C#", "007", "1e3", "São Paulo", "a,b", 'x"y', "a;b"])
SINGLE_WORDS = st.sampled_from(NOUNS[:30]) | st.integers(0, 12).map(str)
DIALECTS = st.fixed_dictionaries(
    {"encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])}
).flatmap(
    lambda dialect: st.sampled_from([",.", ";,", "\t.", "\t,"]).map(
        lambda marks: dialect | {"sep": marks[0], "decimal": marks[1]}
    )
)


@SEEDED
@given(networks(AWKWARD | SINGLE_WORDS), DIALECTS, st.booleans())
def test_pandas_edge_lists_round_trip(path, network, dialect, index):
    nx.to_pandas_edgelist(network).to_csv(path, index=index, **dialect)
    assert edges(load_graph(path)) == networkx_edges(network)


@SEEDED
@given(networks(AWKWARD | SINGLE_WORDS), DIALECTS)
def test_pandas_adjacency_tables_round_trip(path, network, dialect):
    nx.to_pandas_adjacency(network).to_csv(path, **dialect)
    assert edges(load_graph(path)) == networkx_edges(network)


@SEEDED
@given(
    networks(SINGLE_WORDS),
    st.sampled_from([nx.write_edgelist, nx.write_weighted_edgelist, nx.write_graphml]),
)
def test_networkx_files_round_trip(path, network, write):
    write(network, path)
    assert edges(load_graph(path)) == networkx_edges(network)


@SEEDED
@given(networks(SINGLE_WORDS), st.sampled_from([" ", ","]), st.sampled_from(["%g", "%.18e"]))
def test_numpy_matrices_round_trip(path, network, delimiter, number_format):
    adjacency = nx.to_numpy_array(network)
    np.savetxt(path, adjacency, delimiter=delimiter, fmt=number_format)
    np.testing.assert_array_equal(load_graph(path).adjacency, adjacency)


CITIES = nx.Graph([("New York", "Boston"), ("New York", "Salem"), ("New York", "El Paso")])


@pytest.mark.parametrize(
    ("network", "mark"),
    [(CITIES, "\t"), (CITIES, ","), (nx.star_graph(9), ";"), (nx.grid_2d_graph(2, 3), " ")],
)
def test_adjacency_lists_as_networkx_writes_them(path, network, mark):
    nx.write_adjlist(network, path, delimiter=mark)
    assert edges(load_graph(path)) == networkx_edges(network)


def test_adjacency_lists_after_a_colon_or_split_in_doubt(tmp_path):
    file = tmp_path / "a.adjlist"
    for text in ("a: b c/b: c/c: d/d:", "a: b, c/b: c/c: d"):
        assert edges(read(file, text)) == PLAIN
    for text in ("a -> b c/b -> c", "New York: Boston/Boston: New York"):
        with pytest.raises(InputError, match="no line of its own"):
            read(file, text)
    nx.write_adjlist(CITIES, file)
    with pytest.raises(InputError, match="'York' has no line of its own"):
        load_graph(file)


def test_an_array_is_read_and_an_archive_is_called_one(tmp_path):
    matrix = nx.to_numpy_array(weighted_network())
    np.save(tmp_path / "a.npy", matrix)
    np.testing.assert_array_equal(load_graph(tmp_path / "a.npy").adjacency, matrix)
    save_npz(tmp_path / "a.npz", csr_array(matrix))
    pd.DataFrame(matrix).to_csv(tmp_path / "a.csv.zip")
    for name in ("a.npz", "a.csv.zip"):
        with pytest.raises(InputError, match="zip archive"):
            load_graph(tmp_path / name)


def test_a_refusal_names_the_sheet_that_was_read(tmp_path):
    with pd.ExcelWriter(file := tmp_path / "a.xlsx") as book:
        for name in ("nodes", "edges"):
            pd.DataFrame({"from": [*"ab"], "to": [*"cd"]}).to_excel(book, sheet_name=name)
    with pytest.raises(InputError, match=r"a\.xlsx: sheet 'nodes': the graph is disconnected"):
        load_graph(file)
