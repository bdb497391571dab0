"""Having a judge read the logs, and changing memory as far as the logs bear its answers out.

parts      what is unread, in runs of one day that each make a question
folding    leaving out what a routine section repeats
context    the memory that is shown beside the logs
asking     the questions, and the items that come back
acting     the changes that those items make
"""
