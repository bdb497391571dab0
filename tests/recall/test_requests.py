"""Which prompts ask for something to be remembered."""

import pytest

from memgit.recall.requests import read_requests
from memgit.recall.settings import RecallSettings

REQUESTS = [
    "Remember this.",
    "ok, ADD TO MEMORY",
    "Can you add that to your memory?",
    "don't forget this",
    "remember: no rye",
    "remember my cat is called Miso",
    "Remember, the gate code changed in May",
    "Thanks. Also remember I work nights",
    "btw remember we deploy on Tuesdays. What is next?",
    "Could you remember my shoe size is 43?",
    "I want you to remember this",
    "I need you to remember our VAT rate is 19%",
    "From now on remember invoices go to Ana",
    "Make sure you remember the van is diesel",
    "remember to always answer in Dutch",
    "Don't forget I'm allergic to nuts",
    "That is the thing you should remember: no rye",
    "memorise my locker number, 212",
    "Please update your memory",
    "The office moved, so update your memories accordingly",
    "update memory: the office moved",
    "Put my new address in your long-term memory",
    "Keep that in mind for next time",
    "save this for future reference",
    "Make a note that the boiler was serviced",
]
OTHER_TALK = [
    "hello",
    "Do you remember this?",
    "do you remember my cat's name",
    "I don't remember that",
    "I remember we used rye",
    "I need to remember my keys",
    "I can't seem to remember my password",
    "I don't want you to remember this",
    "Remember the bug in v1.2 that we fixed?",
    "remember when the build took an hour",
    "Can you remember what I said?",
    "Remember to push the branch",
    "Don't forget to run the tests",
    "Remember me is unticked on the login page",
    "The form should remember its last value",
    "remember = True",
    "the cache should remember it between calls",
    "Fix the remember this device checkbox",
    "It has to store that in memory",
    "Don't add this to memory",
    "Did you update your memory?",
    "No need to update your memory",
    "store it in memory cache",
    "Update memory limits for the pod",
    "update the memory of the VM to 8 GB",
    "Why does this fail?\n```python\n# remember this for the retry\n```",
]


@pytest.mark.parametrize("prompt", REQUESTS)
def test_a_request_to_remember_is_noticed(prompt):
    assert read_requests(prompt, RecallSettings()) == (prompt,)


@pytest.mark.parametrize("prompt", OTHER_TALK)
def test_other_talk_of_memory_is_no_request(prompt):
    assert read_requests(prompt, RecallSettings()) == ()
