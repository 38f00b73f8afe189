"""How well sources are grouped into stories, what that costs, and what pooling their risk adds.

    python -m benchmarks.stories TWITTER15_16_FOLDER PHEME_FOLDER POSTS_FOLDER [--keep DIR] [--tune]

Stories are halved by a hash of their name. --tune lists settings on one half, and the other is the
test. Pooling needs --keep, the folder of benchmarks.new_stories' models.
"""

from collections import Counter, defaultdict
from itertools import product
from time import process_time

import numpy as np
import psutil
from sklearn.metrics import roc_auc_score

from benchmarks import matching_data as data
from rumornet.corpora.posts import read_set
from rumornet.inference.alarm import CONCERNING, risk_of
from rumornet.matching.risk import pooled_risk
from rumornet.matching.stories import DEFAULT_CAPACITY, Closeness, Stories


def grouped(posts, closeness=None):
    """Each post's story. One that is too short for any is alone."""
    stories = Stories(closeness=closeness)
    for number, source in enumerate(zip(*data.with_vectors(posts), strict=True)):
        stories.add(str(number), *source)
    return [stories.story_of(str(number)) or number for number in range(len(posts))]


def b_cubed(posts, found):
    pairs = list(zip([post.story for post in posts], found, strict=True))
    both, told, sizes = Counter(pairs), Counter(post.story for post in posts), Counter(found)
    precision = np.mean([both[pair] / sizes[pair[1]] for pair in pairs])
    recall = np.mean([both[pair] / told[pair[0]] for pair in pairs])
    f_score = 2 * precision * recall / (precision + recall)
    return f"F {f_score:.3f}, precision {precision:.3f}, recall {recall:.3f}"


def report_among_ordinary(name, posts, ordinary):
    """Both keep their own order, and are spread evenly through each other."""
    places = np.r_[np.linspace(0, 1, len(posts)), np.linspace(0, 1, len(ordinary))]
    order = np.argsort(places, kind="stable")
    both = posts + ordinary
    found = dict(zip(order, grouped([both[row] for row in order]), strict=True))
    own, calm = (
        [found[n] for n in range(len(posts))],
        [found[n] for n in range(len(posts), len(both))],
    )
    stories, sizes = set(own), Counter(calm)
    print(f"{name} among ordinary posts: {b_cubed(posts, own)}")
    print(
        f"  ordinary posts in their stories: {data.share([s in stories for s in calm])}", end="; "
    )
    print(f"with another ordinary post: {data.share([sizes[s] > 1 for s in calm])}", end="; ")
    print(f"the most in one story: {max(sizes.values())}")


def report_pooling(name, posts, said):
    posts = [post for post in posts if post.id in said]
    members, so_far = defaultdict(list), []
    found = grouped(posts)
    own = [risk_of(said[post.id]) for post in posts]
    for story, risk in zip(found, own, strict=True):
        members[story].append(risk)
        so_far.append(pooled_risk(members[story]))
    at_end = {story: pooled_risk(risks) for story, risks in members.items()}
    truth = np.array([post.label in CONCERNING for post in posts])
    print(f"{name}, false or unverified against the rest; AUC, and accuracy at the true share")
    for title, risks in (
        ("alone", own),
        ("so far", so_far),
        ("at the end", map(at_end.get, found)),
    ):
        risks = np.array(list(risks))
        accuracy = np.mean((risks > np.quantile(risks, 1 - truth.mean())) == truth)
        print(f"  {title}: {roc_auc_score(truth, risks):.3f}, {accuracy:.3f}")


def report_cost(folder):
    stories, memory, spent = Stories(), None, []
    for chunk in data.spliced_claims(folder, DEFAULT_CAPACITY, seed=0):
        memory, start = memory or psutil.Process().memory_info().rss, process_time()
        for source in zip(*chunk, strict=True):
            stories.add(*source)
        spent.append((process_time() - start) / len(chunk[0]))
    grown = (psutil.Process().memory_info().rss - memory) / 2**20
    print(
        f"{DEFAULT_CAPACITY:,} spliced claims in {len(stories):,} stories: {grown:.0f} MiB", end=""
    )
    start = process_time()
    Stories().restore(stories.members())
    print(f", {spent[-1] * 1e3:.2f} ms for each of the last, restored in", end=" ")
    print(f"{process_time() - start:.1f} CPU-s")


def main():
    parser = data.corpus_arguments(__doc__)
    parser.add_argument("--tune", action="store_true")
    arguments = parser.parse_args()
    twitter = data.sources_in(arguments.twitter)
    rows = sorted(read_set(arguments.posts, "mide22"), key=lambda row: row.created_at)
    corpora = {
        "Twitter15/16's rumors": [post for post in twitter if post.label != "non-rumor"],
        "MiDe22": [data.Item(row.text, row.story) for row in rows],
    }
    if arguments.tune:
        halves = [data.story_half(posts, False) for posts in corpora.values()]
        for setting in product((0.33, 0.37, 0.41, 0.5), (0.0, 0.5, 0.65)):
            closeness = Closeness(*setting)
            print(closeness, *(b_cubed(own, grouped(own, closeness)) for own in halves), sep=" | ")
        return
    ordinary = data.ordinary_posts(arguments.posts, True)
    for name, posts in corpora.items():
        test = data.story_half(posts, True)
        print(f"{name}, the test half: {b_cubed(test, grouped(test))}")
        print(f"{name}, all: {b_cubed(posts, grouped(posts))}")
        report_among_ordinary(name, posts, ordinary)
    if arguments.keep:
        said = data.new_story_probabilities(arguments)
        report_pooling("Twitter15/16", twitter, said)
        report_pooling("PHEME", data.sources_in(arguments.pheme), said)
    report_cost(arguments.posts)


if __name__ == "__main__":
    main()
