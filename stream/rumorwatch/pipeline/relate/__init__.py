"""The relater: the one shard that relates each scored source to checks, reviews and other sources.

Its records are part of that shard's state, and its indexes are built from them when it is opened.

| A key starts with | and holds                                     | in             |
|-------------------|-----------------------------------------------|----------------|
| rc                | a claim                                       | `claims.py`    |
| rd, rg            | the dossier of a checked cascade, and story   | `dossiers.py`  |
| rf                | a fact-check                                  | `dossiers.py`  |
| rl                | what a review teaches                         | `lessons.py`   |
| rm                | a story's member                              | `story_book.py`|
| rn                | a batch of new sources' near-copy keys        | `sightings.py` |
| rp                | the size of a cascade that has near-copies    | `sightings.py` |
| rs                | a scored source                               | `sources.py`   |
"""
