"""Sample data for the page to show. Write it before the app starts."""

import random

from tests.browser.chats import Chat, CodexChat, CursorChat

DAY_S = 24 * 3600
PROJECTS = ("shop-api", "storefront", "billing", "mobile-app", "infra", "docs-site", "search", "design-system")
PROMPTS = (
    "Fix the flaky checkout test",
    "Add pagination to the orders endpoint",
    "Why is the build slow on Windows?",
    "Rename the customer table and update its queries",
    "Review the open pull request",
    "Write release notes for 2.4",
)
LONG_TEXTS = (
    "Go through every handler in the payments service, find where a retry could charge a card twice, write a failing "
    "test for each case, then fix them one at a time and explain what you changed and why it is safe",
    "決済サービスのすべてのハンドラーを調べて、再試行で二重に請求される可能性がある箇所を見つけ、"
    "それぞれに失敗するテストを書いてから一つずつ修正してください",
    "결제 서비스의 모든 핸들러를 살펴보고 재시도 때문에 카드가 두 번 청구될 수 있는 곳을 찾은 다음, "
    "각각 실패하는 테스트를 작성하고 하나씩 고쳐 주세요",
    "https://example.com/" + "unbroken_" * 20,
)


def write_past(home, days):
    """A few closed conversations on each day before today."""
    chance = random.Random(1)
    for day in range(1, days + 1):
        for number in range(chance.choice((1, 3, 4, 5))):
            kind = (Chat, CodexChat, CursorChat, Chat, Chat)[number]
            chat = kind(chance.choice(PROJECTS)).backdate(home, day * DAY_S + chance.randrange(3600))
            chat.prompt(chance.choice(PROMPTS)).after(40)
            if kind is not CursorChat:
                chat.ask().after(chance.randrange(400)).use()
            chat.spend(chance.randrange(10**5), chance.randrange(3 * 10**6), chance.randrange(10**5))
            chat.after(90).finish("Done.").close()


def write_present(home):
    """A busy afternoon."""
    chat = Chat("shop-api").backdate(home, 1500).prompt("Move the orders table to the new schema")
    chat.after(140).spend(21_000, 640_000, 18_000).finish("I have a plan in three steps.")
    chat.after(200).prompt("Go ahead").after(260).ask().after(95).use().after(330).spend(48_000, 1_900_000, 41_000)
    chat.finish("The migration is written and passes against a copy of the data. Shall I apply it to staging?")
    chat.after(150).prompt("Yes").after(190).ask("alembic upgrade head").report_limits(five_hour=41, seven_day=84)

    chat = CodexChat("storefront").backdate(home, 410).prompt("Make the product gallery work by keyboard")
    chat.after(380).use("apply_patch")
    chat = Chat("billing", "claude-opus-4-5").backdate(home, 790).prompt("Find why invoices round differently in yen")
    chat.after(700).spend(18_000, 1_100_000, 26_000).delegate().delegate().after(70).use("Grep")
    CursorChat("mobile-app").backdate(home, 55).prompt("Add a dark theme to the settings screen").after(40).use("Write")

    chat = Chat("infra").backdate(home, 900).prompt("Upgrade the cluster's ingress controller")
    chat.after(200).spend(9000, 210_000, 4000).fail("rate_limit")
    chat = CodexChat("docs-site").backdate(home, 560).prompt("Write release notes for 2.4")
    chat.after(300).finish("The notes cover all 14 changes, with two marked as breaking.")


def write_crowd(home, count):
    """Conversations in every state, some with text that is too long for its place."""
    for number in range(count):
        text = (*LONG_TEXTS, *PROMPTS)[number % 10]
        project = "a-project-with-a-very-long-name-" * 2 if number % 9 == 0 else PROJECTS[number % 8]
        chat = Chat(project, "a-model-that-no-price-list-has-heard-of-20261225").backdate(home, 1200 - number).open()
        if number % 11 == 10:
            continue
        chat.prompt(text).after(20).spend(1000, 50_000, 700).use("mcp__a_server_with_a_long_name__search_everything")
        match number % 7:
            case 0:
                chat.ask(text)
            case 1 | 2:
                chat.finish(text)
            case 3:
                chat.fail(text)
            case 4:
                chat.interrupt()
