"""The operator's controls, each a std_srvs/Trigger."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from std_srvs.srv import Trigger

Control = Callable[[], str | Awaitable[str]]


def offer(node: Node, controls: Mapping[str, Control]) -> None:
    """Serve `~/NAME` for each control. One that raises `OSError` or `ValueError` has refused."""
    # In this group, a control that awaits the disk holds up no other callback.
    group = ReentrantCallbackGroup()
    for name, control in controls.items():
        node.create_service(Trigger, f"~/{name}", _callback(control), callback_group=group)


def _callback(control: Control) -> Callable[[Any, Any], Awaitable[Any]]:
    async def serve(_request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            answer = control()
            response.message = answer if isinstance(answer, str) else await answer
            response.success = True
        except (OSError, ValueError) as error:
            response.success, response.message = False, str(error)
        return response

    return serve
