from playwright.sync_api import expect


def test_the_tour_ends_in_a_verdict_and_links_to_every_other_notebook(open_notebook, server):
    page = open_notebook("00_start_here").page
    expect(page.locator(".jp-OutputArea-output").last).to_contain_text("predicts better than chance")
    links = page.locator(".jp-RenderedMarkdown a[href*='.ipynb']")
    linked = {name.rpartition("/")[2] for name in links.evaluate_all("links => links.map(link => link.pathname)")}
    assert linked == {path.name for path in server.folder.glob("0[1-9]_*.ipynb")}
