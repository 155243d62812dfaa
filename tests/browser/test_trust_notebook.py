def test_the_switch_takes_the_leak_away_and_the_shuffles_follow_the_data(open_notebook):
    notebook = open_notebook("07_trust")
    noise, shuffles = notebook.lab(0), notebook.lab(1)
    noise.choose("Method", "mRMR, 20 features")
    noise.expect_text("10 tables, selected on all samples: 86%")
    with noise.redrawing():
        noise.tick("Select inside the folds")
    noise.expect_text("10 tables, selected inside the folds: 51%")

    shuffles.expect_text("0 of 99 shuffles did as well: p = 0.01")
    with shuffles.redrawing():
        shuffles.slide("Most per class", -4)
    shuffles.expect_text("8 samples score 0.75. 24 of 99")
    with shuffles.redrawing():
        shuffles.choose("Data", "noise")
    shuffles.wait_until("done")
