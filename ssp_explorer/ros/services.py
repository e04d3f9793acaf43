"""The operator's controls, each a std_srvs/Trigger."""

from collections.abc import Callable, Mapping
from functools import partial

from rclpy.node import Node
from std_srvs.srv import Trigger


def offer(node: Node, controls: Mapping[str, Callable[[], str]]) -> None:
    """Serve `~/NAME` for each control. One that raises `OSError` or `ValueError` has refused."""
    for name, control in controls.items():
        node.create_service(Trigger, f"~/{name}", partial(_serve, control))


def _serve(
    control: Callable[[], str], _request: Trigger.Request, response: Trigger.Response
) -> Trigger.Response:
    try:
        response.success, response.message = True, control()
    except (OSError, ValueError) as error:
        response.success, response.message = False, str(error)
    return response
