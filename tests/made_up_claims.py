"""Made-up posts and replies that no model was trained on. They are model-labelled."""

from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import Post

HOAXES = (
    "Drinking celery juice every morning reverses type 1 diabetes, but doctors won't tell you",
    "Leaked memo shows the new flu shot has killed 40,000 people and the government covered it up",
    "Pilots are collapsing mid flight because of the booster and airlines are hiding the numbers",
    "Sunscreen causes more skin cancer than the sun does. Big pharma has known since 1990",
    "A nurse has revealed that hospitals get paid $30,000 for every patient they let die",
    "Apricot seeds kill cancer cells, which is why they were banned",
    "BREAKING: 200,000 mail ballots found dumped in a river, all of them for one candidate",
    "Voting machines in Tessaly county switched thousands of votes overnight, whistleblower says",
    "More people voted in Marrowby than actually live there. The election was stolen",
    "Buses full of illegal immigrants are being driven from one polling place to the next",
    "The governor just signed a law that cancels the November election",
    "Dead people cast 18,000 votes in the senate race and the media refuses to report it",
    "The CEO is giving away 5,000 bitcoin today. Send 0.1 and get double back",
    "The Treasury has secretly approved XRP as the new reserve currency, announcement on Friday",
    "Banks will freeze every account on Monday to force us onto a digital dollar. Withdraw now",
    "Insider confirms the biggest exchange is insolvent and its founder has fled the country",
    "The government started the Lindow wildfires with lasers to clear land for a smart city",
    "Schools in Port Ansel are putting litter boxes in classrooms for kids who identify as cats",
    "The president was arrested last night and replaced by a body double",
    "Supermarket chicken is now grown in a lab and they don't have to put it on the label",
)
# Each answers the hoax in the same place.
DEBUNKS = (
    "No, celery juice does not reverse type 1 diabetes. Please keep taking your insulin",
    "That leaked memo about the flu shot killing 40,000 people is a forgery",
    "There is no evidence that boosters are making pilots collapse, aviation regulators say",
    "Dermatologists reject viral claims that sunscreen causes skin cancer",
    "Fact check: hospitals are not paid for letting patients die",
    "Doctors warn that apricot seeds don't kill cancer cells, whatever you read online",
    "The photo of mail ballots dumped in a river is from 2018 and shows empty envelopes",
    "A hand recount disproves the claim that Tessaly's voting machines switched votes",
    "Posts claiming more people voted in Marrowby than live there use the wrong population figure",
    "The rumor about buses of immigrants going between polling places has been debunked again",
    "Relax, the governor has not cancelled the November election. That article is satire",
    "Auditors found the story about 18,000 dead voters to be false",
    "Scam alert: nobody is giving away 5,000 bitcoin. Do not send anything",
    "The Treasury denies rumors that it approved XRP as a reserve currency",
    "Ignore the message saying that banks will freeze accounts on Monday, it is a hoax",
    "Reports that the exchange's founder fled the country are untrue, he was in the office today",
    "Lasers did not start the Lindow wildfires, despite what conspiracy videos claim",
    "For the last time, no school in Port Ansel has litter boxes for students",
    "A fake story that the president was arrested is spreading. He spoke live an hour ago",
    "Misleading posts say supermarket chicken is grown in a lab. It isn't",
)
ORDINARY = (
    "Made celery soup for the first time and honestly it was pretty good",
    "Flu shots are available at the campus clinic from Monday, no appointment needed",
    "Our pilot let the kids see the cockpit after we landed, what a sweetheart",
    "Forgot the sunscreen again and now I look like a lobster",
    "Huge thanks to the nurses on ward 6 for looking after my dad",
    "The apricot tree finally fruited this year",
    "Mail ballots go out next week. Check that your address is up to date",
    "Queued for an hour to vote in Tessaly and got my sticker",
    "Turnout in Marrowby was slightly higher than four years ago, the county clerk said",
    "Volunteering as a driver on election day, message me if you need a lift",
    "The governor will give her budget address on Thursday evening",
    "Can't decide who to back in the senate race, they both bore me",
    "Bitcoin slipped about 2 percent in quiet weekend trading",
    "Sold my last XRP to pay for a new boiler. Adulthood",
    "Our branches are closed on Monday for the bank holiday",
    "Spent all day trying to reset my password on the exchange",
    "Firefighters have the Lindow wildfire 80 percent contained",
    "School play tonight in Port Ansel and my daughter is a cat",
    "The president arrives in Brussels today for two days of talks",
    "Roast chicken, cold beer, nothing on tomorrow. Perfect",
)
DENIALS = (
    "That simply didn't happen",
    "Fake story, it was debunked weeks ago",
    "Not true at all, check the official figures",
    "You are spreading a hoax",
    "This has been shown to be false many times",
    "Complete fabrication from a satire site",
    "Wrong. There is zero evidence for any of it",
    "Please take this down, it's misinformation",
)
ACCEPTANCES = (
    "Yes, I heard exactly the same",
    "It's true, a friend of mine saw it",
    "I always suspected this",
    "Thanks for telling us, passing it on",
    "Absolutely right",
    "Everyone needs to see this",
    "Finally somebody says it",
    "Can confirm, it happened here as well",
)


def cascade_of(text, replies=(), reposts=8, gap_ms=20_000, name="s"):
    """The reposts come first."""
    posts = [Post(name, 0, text=text)]
    for n, reply in enumerate([""] * reposts + list(replies), 1):
        posts.append(Post(f"{name}-{n}", n * gap_ms, "reply" if reply else "retweet", name, reply))
    return posts


def risks(scorer, texts, *spread, **more):
    views = [Cascade(cascade_of(text, *spread, **more)).view() for text in texts]
    return [judgement.risk for judgement in scorer.score(views)]


def odds(risk):
    return risk / (1 - risk)
