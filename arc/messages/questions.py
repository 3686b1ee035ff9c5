"""The last line of a blocked task's question, which a chat replaces with its own way to answer."""


def how_to_answer(task_id: int) -> str:
    return f'\nAnswer with: arc tasks answer {task_id} "..."'
