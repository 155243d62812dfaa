def test_the_explorer_follows_its_controls(open_notebook):
    explorer = open_notebook("02_mcmi").lab()
    explorer.expect_text("191 tied")
    with explorer.redrawing():
        explorer.slide("Bins", +1)
    explorer.expect_text("3 picked")
    explorer.slide("Bins", -1)

    explorer.choose("Data", "mice_snp")
    explorer.expect_text("10 picked")
    explorer.choose("Target", "bmi")
    explorer.choose("Data", "colon_alon")
    explorer.choose("Binning", "uniform")
    explorer.expect_text("7 picked, 1 eliminated")

    for step in (1, 2):
        with explorer.redrawing():
            explorer.press("Step")
        explorer.expect_text(f"Step {step}:")
    explorer.press("Run")
    explorer.expect_text("ELIMINATED")
