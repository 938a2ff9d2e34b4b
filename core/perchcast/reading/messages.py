"""A Kafka value, which reads as the same line of a JSON Lines file does."""

from perchcast.reading.fields import ANY_COLUMNS
from perchcast.reading.json_files import decode_json, transcript_of_object
from perchcast.text.timing import with_plain_times
from perchcast.text.transcript import Transcript, checked, message_text


def parse_message(value: bytes | None, default_id: str) -> Transcript:
    """Raises `Unusable`."""
    if not (text := message_text(value)).lstrip().startswith("{"):
        return checked(Transcript(id=default_id, text=text))
    transcript = transcript_of_object(decode_json(text), ANY_COLUMNS, None)
    transcript.id = transcript.id or default_id
    return with_plain_times(checked(transcript), is_file=False)
