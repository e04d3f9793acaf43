import numpy as np

from ssp_explorer import Explorer
from ssp_explorer.planning import routes

BOUNDS, DOCK = [(0, 100), (0, 100)], np.zeros(2)
WEST = np.array([(x, y) for x in (5, 15, 25, 35, 45) for y in ((0, 100), (100, 0))[x // 10 % 2]])


def share_in_the_west(plan):
    return np.mean(routes.resampled(plan, 1.0)[:, 0] < 50)


def test_a_plan_is_remade_when_a_peer_comes_and_when_it_goes():
    explorer, shares, here = Explorer(BOUNDS, budget=400, max_leg=10), [], DOCK
    for peers in ([], [WEST], []):
        explorer.set_peers(peers)
        here = explorer.next_waypoint(here)
        shares.append(share_in_the_west(explorer.plan))
    assert shares[1] < 0.25 and min(shares[0], shares[2]) > 0.35


def test_a_peer_that_reads_along_its_route_is_no_reason_to_plan_again():
    explorer = Explorer(BOUNDS, budget=400, max_leg=10)
    explorer.set_peers([WEST])
    here = explorer.next_waypoint(DOCK)
    end, (driven, ahead) = explorer.plan[-1], routes.split(WEST, 100.0)
    points = routes.resampled(driven, 0.5)
    explorer.observe(points, np.sin(points[:, 1] / 20), source="peer")
    explorer.set_peers([ahead])
    explorer.next_waypoint(here)
    assert explorer.plan[-1].tolist() == end.tolist()
