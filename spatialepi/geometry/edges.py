"""Neighbour matrices from lists of pairs as users give them."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from spatialepi.errors import InputError, first_few, warn
from spatialepi.geometry.links import name_pairs, require_weights
from spatialepi.io.columns import numeric_column
from spatialepi.io.edge_files import is_weight
from spatialepi.io.ids import clean_ids, id_keys, match_ids


def edge_table(pairs: Any, ids: pd.Index | None) -> pd.DataFrame:
    """Return pairs of ids, with or without weights, as columns id1, id2 and weight."""
    labelled = isinstance(pairs, pd.DataFrame | dict)
    try:
        table = pd.DataFrame(pairs) if labelled else pd.DataFrame(list(pairs), dtype=object)
    except (TypeError, ValueError) as error:
        raise InputError(f"Links must be pairs of ids or a table of them: {error}.") from error
    if table.columns.empty:
        table = pd.DataFrame(columns=[0, 1])
    weights = [label for label in table.columns if is_weight(label)]
    if table.shape[1] == 3 and not labelled:
        weights = [2]
    weight = numeric_column(table, weights[0]) if weights else 1.0
    ends = _id_columns(table.drop(columns=weights), ids)
    return ends.set_axis(["id1", "id2"], axis=1).assign(weight=weight)


def _id_columns(table: pd.DataFrame, ids: pd.Index | None) -> pd.DataFrame:
    ends = table
    if table.shape[1] > 2 and ids is not None:
        keys = id_keys(ids)
        shares = [id_keys(clean_ids(values)).isin(keys).mean() for _, values in table.items()]
        ends = table.loc[:, np.array(shares) > 0.5]
    if ends.shape[1] != 2:
        raise InputError(
            "Links must be pairs of ids, such as [('a', 'b')], or a table in which just two "
            f"columns hold ids. Its columns are {first_few(table.columns)}."
        )
    return ends


def edge_matrix(edges: pd.DataFrame, ids: pd.Index, *, complete: bool = False) -> sp.csr_array:
    """Return the symmetric matrix of an `edge_table` that lists links once or both ways.

    A `complete` list that mostly gives both ways, but not always, is warned of.
    """
    ends = [
        match_ids(edges[end], ids, column=f"{which} id of a link")
        for end, which in [("id1", "first"), ("id2", "second")]
    ]
    require_weights(edges["weight"].to_numpy(), ends, ids)
    links = edges.assign(id1=np.minimum(*ends), id2=np.maximum(*ends)).drop_duplicates()
    if len(clashes := links[links.duplicated(["id1", "id2"])]):
        raise InputError(
            f"The links {name_pairs([clashes['id1'], clashes['id2']], ids)} have asymmetric or "
            "differing weights. Give each link one weight."
        )
    shape = (len(ids), len(ids))
    if complete:
        _warn_of_one_way_links(sp.csr_array((edges["weight"].to_numpy(), ends), shape) > 0, ids)
    upper = sp.csr_array((links["weight"].to_numpy(), (links["id1"], links["id2"])), shape)
    return upper.maximum(upper.T)


def _warn_of_one_way_links(listed: sp.csr_array, ids: pd.Index) -> None:
    one_way = listed > listed.T
    if 0 < 2 * one_way.nnz < listed.nnz - listed.diagonal().sum():
        warn(
            "The list of links is asymmetric: most are given both ways, but not "
            f"{name_pairs(one_way.nonzero(), ids, '->')}. These were linked both ways too."
        )


def linked_ids(edges: pd.DataFrame) -> pd.Index:
    """Return the ids in an `edge_table`, sorted."""
    return pd.Index(
        clean_ids(pd.concat([edges["id1"], edges["id2"]])).dropna().unique()
    ).sort_values()
