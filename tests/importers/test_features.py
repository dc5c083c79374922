from datetime import datetime

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from reid_desktop import ReidError, Session
from tests.importers.samples import RED, looks_like, picture, stored_features, tile, write

X = np.random.default_rng(0).normal(size=(4, 12)).astype(np.float32)
KEYS, CAMERAS = ["a", "bb", "ç", "d"], [1, 1, 2, 2]


def hdf5(path, **arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


def matlab_73(path, **arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            if isinstance(array[0], str):
                cells = [
                    file.create_dataset(f"#refs#/{t}", data=[[ord(c)] for c in t]) for t in array
                ]
                for cell in cells:
                    cell.attrs["MATLAB_class"] = np.bytes_("char")
                file.create_dataset(name, data=[[cell.ref for cell in cells]], dtype=h5py.ref_dtype)
                file[name].attrs["MATLAB_class"] = np.bytes_("cell")
            else:
                file[name] = np.atleast_2d(np.array(array, float)).T
                file[name].attrs["MATLAB_class"] = np.bytes_("double")


def matlab_5(path, keys, **arrays):
    savemat(path, arrays | {"keys": np.array(keys, object)})


def table(path, features, keys, cams):
    lines = [["key", "cam", *(f"f{n}" for n in range(12))]]
    lines += [[key, cam, *row] for key, cam, row in zip(keys, cams, features, strict=True)]
    write(path, "\n".join(",".join(map(str, line)) for line in lines))


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("f.npz", np.savez),
        ("f.h5", hdf5),
        ("f.mat", matlab_5),
        ("f.mat", matlab_73),
        ("f.csv", table),
    ],
)
def test_every_format_gives_the_same_items(session, tmp_path, name, save):
    save(tmp_path / name, features=X, keys=KEYS, cams=CAMERAS)
    session.add(tmp_path / name)
    assert [(i.key, i.camera) for i in session.items()] == list(zip(KEYS, "1122", strict=True))
    np.testing.assert_array_equal(stored_features(session), X)


@pytest.mark.parametrize("header", ["", ",".join(map(str, range(12)))])
def test_a_bare_matrix_is_recognised_under_another_name(session, tmp_path, header):
    np.save(tmp_path / "a.npy", X)
    np.savetxt(tmp_path / "b.csv", X, delimiter=",", header=header, comments="")
    assert session.add(tmp_path / "a.npy").added == 4
    assert session.add(tmp_path / "b.csv").known == 4


def test_a_result_file_gives_probes_gallery_and_truth(session, tmp_path):
    query = {"query_f": X[:1], "query_label": [7], "query_cam": [1]}
    gallery = {"gallery_f": X[1:], "gallery_label": [7, -1, 9], "gallery_cam": [2, 2, 3]}
    savemat(tmp_path / "pytorch_result.mat", gallery | query)
    session.add(tmp_path / "pytorch_result.mat")
    assert [(i.key, i.role, i.camera, i.truth) for i in session.items()][:3] == [
        ("query/0", "probe", "1", "7"),
        ("gallery/0", "gallery", "2", "7"),
        ("gallery/1", "gallery", "2", "-1"),
    ]
    np.testing.assert_array_equal(stored_features(session), X)


def test_of_two_matrices_the_user_picks_and_its_labels_say_which_way_it_lies(session, tmp_path):
    savemat(tmp_path / "f.mat", {"X_src": X.T, "Y_src": [5, 6, 7, 8], "X_tar": X.T[:, :2]})
    with pytest.raises(ReidError, match="X_src, X_tar"):
        session.add(tmp_path / "f.mat")
    session.add(tmp_path / "f.mat", variable="X_src")
    assert [item.truth for item in session.items()] == list("5678")
    np.testing.assert_array_equal(stored_features(session), X)


def test_a_manifest_gives_features_their_images(session, tmp_path):
    np.save(tmp_path / "f.npy", X)
    picture(tmp_path / "c.png", RED)
    manifest = write(tmp_path / "m.csv", "key,path,role\na,gone.png\nb,,boss\nc,c.png\nd,\n")
    report = session.add(manifest, features=tmp_path / "f.npy")
    assert [item.key for item in session.items()] == ["a", "c", "d"]
    np.testing.assert_array_equal(stored_features(session), X[[0, 2, 3]])
    assert looks_like(tile(session, "c"), RED)
    assert "gone.png" in report.notes[0]
    with pytest.raises(ReidError, match="has 1 rows, but the features have 4"):
        session.add(write(manifest, "key\nz\n"), features=tmp_path / "f.npy")


def truncated(path):
    (savemat if path.suffix == ".mat" else lambda p, a: np.save(p, a["f"]))(path, {"f": X})
    path.write_bytes(path.read_bytes()[:-40])


def oversized(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("features", (10**9, 2048), "f4", chunks=(1, 2048))


POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n"


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("f.mat", truncated, "truncated"),
        ("f.npy", truncated, "truncated"),
        ("f.mat", lambda path: write(path, POINTER), "Git LFS pointer"),
        ("f.h5", lambda path: write(path, POINTER), "Git LFS pointer"),
        ("f.npy", lambda path: np.save(path, np.where(X[2, 5] == X, np.nan, X)), "NaN.*row 2"),
        ("f.npy", lambda path: np.save(path, np.array([{}], object)), "pickled"),
        ("f.npy", lambda path: write(path, "<html>Not found</html>"), "not a NumPy file"),
        ("f.npz", lambda path: np.savez(path, x=X, y=np.array([{}], object)), "pickled"),
        ("f.npz", lambda path: np.savez(path, x=X, labels=[1, 2]), "4 rows, but"),
        ("f.h5", lambda path: hdf5(path, f=h5py.ExternalLink("other.h5", "f")), "link"),
        ("f.h5", oversized, "declares more data"),
        ("f.csv", lambda path: write(path, "0.5,0.25\n0.5\n"), "line 2"),
        ("f.csv", lambda path: write(path, "7,0.5,0.2\n8,0.1,0.3\n9,0.2,0.3\n"), "like labels"),
    ],
)
def test_a_bad_file_is_named_and_changes_nothing(session, tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(ReidError, match=cause) as refusal:
        session.add(tmp_path / name)
    assert name in str(refusal.value)
    assert not any((session.path / "gallery").iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"features": X[0]}, "a row for each item"),
        ({"features": [[1, 2], [3]]}, "different lengths"),
        ({"features": X.astype(str)}, "not real numbers"),
        ({"features": X.astype(float) * 1e300}, "infinite"),
        ({"keys": ["a", "b"]}, "4 rows, but"),
        ({"keys": ["a", "b", "a", "c"]}, "duplicate key 'a'"),
        ({"keys": ["a", None, "b", "c"]}, "no key for row 1"),
        ({"cameras": "east"}, "single value"),
        ({"role": "suspect"}, "role 'suspect'"),
        ({"times": ["03/04/2026"] * 4}, "not a date"),
        ({"colours": list("rgbk")}, "not 'colours'"),
    ],
)
def test_bad_arrays_are_refused_whole(session, arguments, cause):
    with pytest.raises(ReidError, match=cause):
        session.add_features(**{"features": X} | arguments)
    assert len(session.items()) == 0


def test_arrays_without_keys_are_numbered_on(session):
    noon = datetime(2026, 4, 3, 12)
    times = [noon, np.datetime64(noon), "2026-04-03T12:00+02:00", None]
    session.add_features(X, cameras=[1.0, np.nan, None, "01"], times=times, role="gallery")
    session.add_features(X[:1], role="probe")
    assert session.add_features(X, role="gallery").known == 4
    assert [(item.key, item.camera, item.time) for item in session.items()] == [
        ("0", "1", noon),
        ("1", None, noon),
        ("2", None, noon),
        ("3", "01", None),
        ("4", None, None),
    ]


def test_a_key_that_is_in_use_is_refused_rather_than_changed(session):
    session.add_features(X[:2], keys=["a", "b"])
    with pytest.raises(ReidError, match="already has the key 'b'"):
        session.add_features(X[2:], keys=["c", "b"])
    assert [item.key for item in session.items()] == ["a", "b"]


@pytest.mark.parametrize("names", [[f"f{n}" for n in range(12)], list("qwertzuiopas")])
def test_feature_columns_are_matched_by_name(tmp_path, names):
    values = dict(zip(names, np.linspace(0.5, 6, 12), strict=True))
    with Session.create(tmp_path / "a.reid") as session:

        def add(key, header):
            cells = [str(values.get(name, 1.5)) for name in header]
            (tmp_path / "f.csv").write_text(f"key,{','.join(header)}\n{key},{','.join(cells)}")
            session.add(tmp_path / "f.csv", format="features")

        add("first", names)
        add("second", sorted(names))
        assert session.workspace.catalogue.features[:].tolist() == [list(values.values())] * 2
        if "q" in names:
            with pytest.raises(ReidError, match="has the feature 'm'"):
                add("third", ["m", *names[1:]])


def model(seed):
    """A made-up network, from (n, 6) looks to (n, 96) features."""
    rng = np.random.default_rng(seed)
    weights, bias = rng.normal(size=(6, 96)), rng.normal(size=96)
    return lambda looks: np.maximum(looks @ weights + 2 * bias, 0)


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (lambda looks: model(1)(looks) - 2, "negative values"),
        (lambda looks: 30 * model(1)(looks), "times as long"),
        (model(2), "nothing in common"),
    ],
)
def test_features_of_another_model_are_refused(tmp_path, other, reason):
    first, second, third = np.random.default_rng(0).normal(size=(3, 200, 6))
    with Session.create(tmp_path / "a.reid") as session:
        session.add_features(model(1)(first))
        with pytest.raises(ReidError, match=reason):
            session.add_features(other(second))
        elsewhere = model(1)(third + 1)
        normalised = elsewhere / np.linalg.norm(elsewhere, axis=1, keepdims=True)
        assert session.add_features(normalised).added == 200
        assert session.add_features(other(second), same_model=True).added == 200
