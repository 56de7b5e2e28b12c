from playwright.sync_api import expect

PATIENTLY = {"timeout": 120_000}


def test_a_shop_shows_one_column_of_linked_products_and_outlives_a_failed_gallery(
    page, own_demo, shop, tiny_model, website, empty_cache, monkeypatch
):
    def choose(box, option):
        page.locator(f"{box} input").click()
        page.get_by_role("option", name=option).click()

    monkeypatch.setenv("RZOO_CLOTHES_URL", f"{website.url}/absent.zip")
    offered = {"galleries": ("clothes", str(shop)), "models": (str(tiny_model),)}
    with own_demo(tabs=("compose",), single_column=True, **offered) as url:
        page.goto(url)
        expect(page.locator("#status")).to_contain_text("HTTP 404", **PATIENTLY)
        page.locator("#change input").fill("a shirt")
        choose("#gallery", "shop")
        expect(page.locator(".ranking .card")).to_have_count(6, **PATIENTLY)
        expect(page.get_by_role("link", name="Shirt 2")).to_have_attribute("href", "https://shop.example/2")

        choose("#filters", "item_group_id: g4")
        expect(page.locator(".ranking .caption")).to_have_text(["Shirt 4"], **PATIENTLY)
