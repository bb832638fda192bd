"""Methods over many targets, from a command and from Python."""

import csv
import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas
import pytest
from scipy import stats

import contactscope as cs
from contactscope.inputs.target_names import TargetNames
from contactscope.reports.comparison import Comparison
from contactscope.storage.project_file import read_project
from tests.support import complex_samples
from tests.support.samples import BENCH, SAVED, atom_lines, needs_benchmark, snapshot, write_lines
from tests.support.studies import BLURS, TARGETS, counted_precision, ranked_pairs, rr_lines, sequence_of, write_study

QUIET = cs.Job()


@pytest.fixture
def study(tmp_path):
    return write_study(tmp_path / "Étude 比较")


@pytest.fixture
def compare(run, study):
    """Runs the command on the three methods, or on others, and returns the report with the messages."""

    def report(*options, folders=None):
        folders = folders or [study / method for method in BLURS]
        status, output, said = run(
            "compare", *folders, "--natives", study / "natives", "--out", study / "out", "--json", *options
        )
        assert status == 0, said
        return json.loads(output, parse_constant=pytest.fail) | {"said": said}

    return report


def counted(method, targets=TARGETS, **how):
    return np.array([counted_precision(target, method, **how) for target in targets])


def mean_of(report, method):
    return pytest.approx(report["means"][method]["long"]["L/5"], abs=0.006)


def test_means_errors_and_tests_agree_with_a_plain_count(compare, study):
    report = compare()
    for method in BLURS:
        assert counted(method).mean() == mean_of(report, method)
        assert report["standard_errors"][method]["long"]["L/5"] == pytest.approx(stats.sem(counted(method)), abs=0.006)
        at_2l = counted(method, share=2, least_separation=6).mean()
        assert report["means"][method]["all"]["2L"] == pytest.approx(at_2l, abs=0.006)
    assert [test["methods"] for test in report["tests"]] == [["sharp", "fair"], ["sharp", "dull"], ["fair", "dull"]]
    for test in report["tests"]:
        first, second = map(counted, test["methods"])
        assert test["wins"] == [(first > second).sum(), (first < second).sum()]
        assert test["t_test_p"] == pytest.approx(stats.ttest_rel(first, second).pvalue)
        assert test["wilcoxon_p"] == pytest.approx(stats.wilcoxon((first - second).round(9)).pvalue)
    table = pandas.read_csv(study / "out" / "targets.csv", index_col=0)
    np.testing.assert_allclose(table.loc[list(TARGETS), "fair"], counted("fair"), rtol=1e-5)
    assert table["fair"].iloc[-2] == pytest.approx(counted("fair").mean(), rel=1e-5)
    assert table.loc["T1", "best"] == "sharp"


def test_any_range_and_top_is_what_evaluate_gives(study):
    comparison = cs.compare(study, natives=study / "natives", job=QUIET)
    expected = cs.evaluate(study / "dull" / "T3.rr", study / "natives" / "T3.pdb").precision
    for range_name, by_top in expected.items():
        for top, precision in by_top.items():
            assert comparison.by(range=range_name, top=top).table()[2]["dull"] == pytest.approx(precision, abs=0.006)
    assert comparison.by(top="L/3").table()[2]["dull"] == pytest.approx(counted_precision("T3", "dull", share=1 / 3))
    for top in ("3L", "L/0", "0", "201", "five"):
        with pytest.raises(cs.InputError, match="neither a share of L"):
            comparison.by(top=top)


@needs_benchmark
def test_the_peers_files_give_their_published_precision():
    comparison = cs.compare(BENCH / "deep", natives=BENCH / "deep", job=QUIET)
    published = pandas.read_csv(BENCH / "peers.tsv", sep="\t").query("set == 'deep'")
    for top in ("L/5", "L/2", "L"):
        ours = pandas.DataFrame(comparison.by(top=top).table()).set_index("target")
        found = [ours.loc[target, peer] for target, peer in zip(published.target, published.peer, strict=True)]
        np.testing.assert_allclose(found, published[top], atol=0.051)


def test_a_missing_or_damaged_file_costs_only_its_target_and_is_named(compare, study):
    (study / "fair" / "T1.rr").unlink()
    (study / "dull" / "T2.rr").write_bytes(b"%PDF-1.4")
    write_lines(study / "sharp" / "T3.rr", [sequence_of("T6"), *rr_lines("T6", "sharp", False)])
    write_lines(study / "sharp" / "T9.rr", rr_lines("T6", "sharp"))
    (study / "natives" / "T4.pdb").write_text("")
    (study / "fair" / "T5.log").write_text("It ran for 12 minutes, and all went well.")
    report = compare()
    assert report["targets"] == ["T5", "T6"]
    assert counted("sharp", ["T5", "T6"]).mean() == mean_of(report, "sharp")
    reasons = {(gap["target"], gap["method"]): gap["reason"] for gap in report["missing"]}
    assert list(reasons) == [("T1", "fair"), ("T2", "dull"), ("T3", "sharp"), ("T4", ""), ("T9", "")]
    assert "T2.rr is a PDF document" in reasons["T2", "dull"]
    assert "T3.rr predicts another sequence" in reasons["T3", "sharp"]
    assert "T4.pdb" in reasons["T4", ""]
    assert "--missing-as-zero" in report["said"]
    assert study.name not in (study / "out" / "report.html").read_text("utf-8")

    zeros = compare("--missing-as-zero")
    assert zeros["targets"] == ["T1", "T2", "T3", "T5", "T6"]
    assert counted("fair", zeros["targets"][1:]).sum() / 5 == mean_of(zeros, "fair")


def test_a_stray_copy_or_a_second_native_makes_no_method(compare, study):
    write_lines(study / "fair" / "T1 copy.rr", rr_lines("T1", "sharp"))
    shutil.copy(study / "natives" / "T1.pdb", study / "natives" / "T1.whole.pdb")
    report = compare(folders=[study])
    assert report["methods"] == sorted(BLURS)
    assert counted("fair").mean() == mean_of(report, "fair")
    assert report["notes"] == ["In fair, T1.rr was taken, and not T1 copy.rr."]


def test_a_method_with_no_readable_file_does_not_empty_the_others_means(compare, study):
    for target in TARGETS:
        write_lines(study / "dull" / f"{target}.rr", ["PFRMAT RR", *rr_lines(target, "dull")[:50]])
    report = compare()
    assert counted("fair").mean() == mean_of(report, "fair")
    assert [gap["method"] for gap in report["missing"]] == ["dull"] * len(TARGETS)
    assert "cut short" in report["missing"][0]["reason"]


def test_domains_and_groups(compare, study):
    lines = [
        "target,domain,residues,group",
        'T1,T1-D1,"1-30,50-86",FM',
        "T1,T1-D2,10-70,TBM",
        "T2,,,FM",
        "T3,,1-500,FM",
    ]
    report = compare("--domains", write_lines(study / "domains.csv", lines))
    assert report["targets"] == ["T1-D1", "T1-D2", "T2"]
    split = counted_precision("T1", "fair", residues=[*range(1, 31), *range(50, 87)])
    assert (split + counted_precision("T2", "fair")) / 2 == mean_of(report["groups"]["FM"], "fair")
    assert counted_precision("T1", "fair", residues=range(10, 71)) == mean_of(report["groups"]["TBM"], "fair")
    reasons = {gap["target"]: gap["reason"] for gap in report["missing"]}
    assert "not a range within residues 1-88" in reasons["T3"]
    assert "not in the table" in reasons["T6"]
    assert compare("--domains", study / "domains.csv", "--group", "TBM")["targets"] == ["T1-D2"]


def test_natives_that_are_cut_into_domains_need_no_table(compare, study):
    (study / "natives" / "T1.pdb").unlink()
    for name, stretch in (("T1-D1", range(60)), ("T1-D2", range(20, 86))):
        write_lines(study / "natives" / f"{name}.pdb", atom_lines(stretch))
    write_lines(study / "dull" / "T1-D2.rr", rr_lines("T1", "sharp"))
    compare()
    table = pandas.read_csv(study / "out" / "targets.csv", index_col=0)
    assert table.loc["T1-D1", "dull"] == pytest.approx(counted_precision("T1", "dull", residues=range(1, 61)), rel=1e-5)
    assert table.loc["T1-D2", "dull"] == table.loc["T1-D2", "sharp"]


@pytest.mark.parametrize(
    "naming",
    [
        "{method}/{target}.{method}.txt",
        "{method}/pred_{lower}_contacts.rr",
        "{method}/{target}RR079_1",
        "{method}/{target}/contacts.rr",
        "all/{target}.{method}.rr",
        "all/{target}.{method}",
        "all/{target}/{method}.rr",
    ],
)
def test_the_ways_that_programs_name_their_files(compare, study, naming):
    for target in TARGETS:
        for method in ("sharp", "dull"):
            name = naming.format(method=method, target=target, lower=target.lower())
            write_lines(study / "other" / name, rr_lines(target, method))
    report = compare(folders=sorted((study / "other").iterdir()))
    assert sorted(report["methods"]) == ["dull", "sharp"]
    assert counted("dull").mean() == mean_of(report, "dull")


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("T1_model", "T1"),
        ("T10", "T10"),
        ("T100", None),
        ("1ABC_A.psicov", "1abcA"),
        ("1abca", "1abca"),
        ("2xyzB", "2xyzB"),
        ("2xyz_A_B", "2XYZ"),
        ("fold_t10", "T10"),
        ("my_protein", "my protein"),
    ],
)
def test_a_name_is_matched_by_whole_words(name, target):
    named = TargetNames(["T1", "T10", "1abcA", "1abca", "2XYZ", "my protein"]).find(name)
    assert (named and named.target) == target


def test_files_that_name_no_sequence_take_it_from_wherever_it_is(run, tmp_path):
    study = write_study(tmp_path, with_sequence=False)
    command = ["compare", study, "--natives", study / "natives", "--out", study / "out", "--json"]
    status, _, said = run(*command)
    assert status == 2
    assert "Give --sequence" in said
    fasta = write_lines(study / "all.fasta", [f">{target} text\n{sequence_of(target)}" for target in TARGETS])
    given = json.loads(run(*command, "--sequence", fasta)[1])
    assert counted("fair").mean() == mean_of(given, "fair")
    for target in ("T1", "T2", "T3"):
        write_lines(study / "sharp" / f"{target}.rr", rr_lines(target, "sharp"))
    for target in ("T4", "T5", "T6"):
        write_lines(study / "natives" / f"{target}.fasta", [f">{target}", sequence_of(target)])
    assert json.loads(run(*command)[1])["means"] == given["means"]


def test_a_table_with_a_column_of_words_is_contacts_and_no_sequence(compare, study):
    for target in TARGETS:
        rows = [f"{i},{j},{p},predicted" for i, j, _, _, p in map(str.split, rr_lines(target, "fair", False))]
        write_lines(study / "tables" / f"{target}.csv", ["res1,res2,score,kind", *rows])
    report = compare(folders=[study / "sharp", study / "tables"])
    assert counted("fair").mean() == mean_of(report, "tables")


def two_columns(target):
    pairs = ranked_pairs(target, "fair")
    noise = np.random.default_rng(0).random(len(pairs))
    return sorted(f"{i} {j} {5 + noise[rank]:.4f} {1 - rank / len(pairs):.6f}" for rank, (i, j) in enumerate(pairs))


def test_a_folder_that_can_be_read_in_two_ways_is_settled_by_name(compare, study):
    for target in TARGETS:
        write_lines(study / "fair" / f"{target}.rr", two_columns(target))
    unsettled = compare()
    assert "fair" not in unsettled["means"]
    assert unsettled["said"].count("--reading fair:score-column=4") == 1
    settled = compare("--reading", "fair:score-column=4")
    for method in BLURS:
        assert counted(method).mean() == mean_of(settled, method)


def test_models_are_compared_too(study):
    for target, positions in TARGETS.items():
        hinged = [*atom_lines(positions[:50], first=1), *atom_lines(positions[50:], first=51, moved=2.5)]
        write_lines(study / "fair" / f"{target}.pdb", hinged)
        for rank, lines in ((1, atom_lines(positions, first=1)), (2, hinged)):
            write_lines(
                study / "folder" / f"{target}_unrelaxed_rank_00{rank}_alphafold2_ptm_model_1_seed_000.pdb", lines
            )
    comparison = cs.compare(study, natives=study / "natives", measure="lddt", job=QUIET)
    alone = cs.evaluate(study / "fair" / "T2.pdb", study / "natives" / "T2.pdb").report
    assert comparison.table()[1]["fair"] == alone["lddt"] < 1
    assert comparison.by("tm_score").table()[1]["fair"] == alone["tm_score"]
    assert comparison.report["tests"][0]["wins"] == [0, len(TARGETS)]
    assert comparison.means["folder"]["tm_score"] == 1
    assert comparison.means["folder"]["long"]["L/5"] == 100
    assert comparison.means["fair"]["long"]["L/5"] == pytest.approx(counted("fair").mean(), abs=0.006)
    assert "no values for dull, sharp" in repr(comparison)


def test_boltzs_other_folders_are_no_methods(compare, study):
    for target, positions in TARGETS.items():
        models = study / "boltz" / "predictions" / target
        write_lines(models / f"{target}_model_0.pdb", atom_lines(positions, first=1))
        write_lines(models / f"confidence_{target}_model_0.json", ["{}"])
        write_lines(study / "boltz" / "msa" / f"{target}_env" / "pdb70.m8", rr_lines(target, "dull", False))
    assert compare(folders=[study / "boltz"])["methods"] == ["boltz"]


def test_complexes_are_compared_by_their_interfaces_and_dockq(tmp_path):
    files = complex_samples.write_complex(tmp_path)
    protein = cs.predict(cs.align(cs.read(files.fasta), alignment=files.paired, job=QUIET), "mfdca", job=QUIET)
    write_lines(tmp_path / "natives" / "pair.pdb", complex_samples.NATIVE_LINES)
    moved = [*atom_lines(complex_samples.FIRST, "A", 1), "TER", *atom_lines(complex_samples.SECOND, "B", 1, moved=2)]
    model = write_lines(tmp_path / "docked" / "pair.pdb", moved)
    comparison = cs.compare([protein], model.parent, natives=tmp_path / "natives", range="interface", top=10, job=QUIET)
    assert comparison.table()[0]["mfdca"] == cs.evaluate(protein, files.native).precision["interface"]["10"]
    assert comparison.means["docked"]["dockq"] == cs.evaluate(model, files.native).report["dockq"] < 1


def test_batches_bring_their_methods_models_and_depths(run, files, tmp_path):
    fold = ["fold", *files.predict[1:], "--method", "fusion-offline", "--method", "mfdca", "--residues", "1-30"]
    assert run(*fold)[0] == 0
    assert run(*files.predict[:-1], tmp_path / "second", "--method", "mfdca", "--min-identity", 45)[0] == 0
    shutil.copy(files.native, write_lines(tmp_path / "natives" / "small.pdb.gz", []))
    natives = {"natives": tmp_path / "natives", "job": QUIET}
    comparison = cs.compare(files.out, tmp_path / "second", **natives)
    assert comparison.report["methods"] == ["fusion-offline", "out mfdca", "second"]
    evaluation = cs.evaluate(files.result, files.native, method="mfdca", job=QUIET).report
    assert comparison.means["out mfdca"] == evaluation["precision"]
    assert comparison.means["fusion-offline"]["tm_score"] == evaluation["models"][0]["tm_score"]
    depths = [row["N"] for row in comparison.score_table()]
    assert depths[:2] == [300, 300]
    assert depths[2] < 300
    assert "Against M_eff" in comparison.charts()
    assert cs.compare({"mine": files.out}, method="mfdca", **natives).report["methods"] == ["mine"]
    (tmp_path / "second" / "small" / "run.json").write_text("{")
    shutil.copytree(files.result, tmp_path / "second" / "copy")
    shutil.copy(files.native, tmp_path / "natives" / "copy.pdb.gz")
    gaps = cs.compare(files.out, tmp_path / "second", method="mfdca", **natives).gap_table()
    assert "run.json" in next(gap["reason"] for gap in gaps if gap["target"] == "small")


def test_the_folder_has_every_file_and_users_words_stay_text(compare, study):
    name = "=<b>&x"
    compare(folders=[f"{name.lstrip('=')}={study / 'sharp'}", (study / "dull").rename(study / "=1+1")])
    out = study / "out"
    pictures = [ElementTree.parse(file) for file in out.rglob("*.svg")]
    assert len(pictures) == 2 + len(TARGETS)
    assert all(any("<b>&x" in text.text for text in picture.findall(".//{*}text")) for picture in pictures)
    report = (out / "report.html").read_text("utf-8")
    assert "<b>&x" not in report
    assert report.count("<svg") == 5
    cells = [
        cell for file in out.glob("*.csv") for row in csv.reader(file.read_text("utf-8").splitlines()) for cell in row
    ]
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith("=")]


def test_a_project_keeps_the_comparison_without_its_files(study, tmp_path):
    (study / "fair" / "T1.rr").unlink()
    comparison = cs.compare(study, natives=study / "natives", top="L", out=tmp_path / "out", job=QUIET)
    shutil.rmtree(study)
    project = read_project(tmp_path / "out" / "comparison.contactscope")
    again = Comparison(project.scorecard, project.measure)
    assert again.report == comparison.report
    assert again._repr_html_() == comparison._repr_html_()


def test_a_comparison_that_release_2_3_saved_opens_whole():
    project = read_project(SAVED / "project-2-comparison.contactscope")
    comparison = Comparison(project.scorecard, project.measure)
    assert comparison.report["targets"] == ["T2", "T3"]
    assert comparison.report["missing"][0]["method"] == "fair"
    assert counted("fair", ["T2", "T3"]).mean() == mean_of(comparison.report, "fair")


def test_only_the_same_comparisons_own_files_are_replaced_unasked(run, compare, study):
    compare()
    (study / "out" / "mine.txt").write_text("mine")
    (study / "natives" / "T6.pdb").unlink()
    compare("--top", "L")
    assert not (study / "out" / "maps" / "T6.svg").exists()
    options = ["--natives", study / "natives", "--out", study / "out"]
    (study / "out" / "targets.csv").write_text("edited")
    before = snapshot(study / "out")
    for folders, cause in ((BLURS, "targets.csv is not as"), (["sharp"], "holds a comparison of sharp, fair, dull")):
        status, _, said = run("compare", *(study / name for name in folders), *options)
        assert status == 2
        assert cause in said
        assert snapshot(study / "out") == before
    assert run("compare", study / "sharp", *options, "--overwrite")[0] == 0
    assert (study / "out" / "mine.txt").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere", "--natives", "natives"], "Check the path"),
        (["sharp/T1.rr", "--natives", "natives"], "is one file"),
        (["sharp", "--natives", "natives/T1.pdb"], "is no folder"),
        (["sharp"], "Give --natives"),
        (["empty", "--natives", "natives"], "“empty” has no contacts"),
        (["sharp", "--natives", "natives", "--group", "FM"], "No target is in the group"),
        (["sharp", "--natives", "natives", "--measure", "dockq"], "No method has a value of “DockQ”"),
        (["sharp", "--natives", "natives", "--reading", "offset=1"], "is not like plmc:offset=1"),
        (["sharp", "--natives", "natives", "--reading", "x:offset=1"], "No folder is called “x”"),
        (["sharp", "--natives", "natives", "--method", "fusion"], "None of the results has the method fusion"),
    ],
)
def test_what_cannot_be_compared_is_refused_with_its_cause(run, study, monkeypatch, arguments, cause):
    monkeypatch.chdir(study)
    (study / "empty").mkdir()
    status, _, said = run("compare", *arguments, "--out", "out")
    assert status == 2
    assert cause in said
    assert not (study / "out").exists()


def test_evaluate_on_a_folder_points_to_compare(run, study):
    assert "use compare" in run("evaluate", study / "sharp", study / "natives" / "T1.pdb")[2]
