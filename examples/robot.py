"""A robot's loop, with a demo house standing in for the world:  python examples/robot.py "Go to the kitchen." [URL]

For a real robot, replace `sense` and `drive`. Without a URL, the agent runs in this process.
"""

import sys

from evolvenav import Client, LiveObservation, Neighbor


class DemoRobot:
    def __init__(self, client: Client):
        self.client, house = client, client.building("alder")
        self.places = {place.id: place for place in house.viewpoints}
        self.here, self.heading = self.places[house.start], house.heading

    def sense(self) -> LiveObservation:
        return LiveObservation(
            viewpoint=self.here.id,
            position=self.here.position,
            heading=self.heading,
            panorama=self.client.panorama("alder", self.here.id),  # the bytes of a JPEG
            panorama_heading=0,
            neighbors=[Neighbor(viewpoint=id, position=self.places[id].position) for id in self.here.neighbors],
        )

    def drive(self, path: list[str], heading: float) -> None:
        self.here, self.heading = self.places[path[-1]], heading


def follow(client: Client, instruction: str) -> None:
    robot = DemoRobot(client)
    answer = client.begin(instruction, robot.sense())
    while True:
        print(" -> ".join(answer.action.path), answer.reasoning.text, flush=True)
        robot.drive(answer.action.path, answer.action.heading)
        if answer.done:
            break
        answer = client.step(answer, robot.sense())
    print(f"Run {answer.run_id} has ended at {robot.here.id}: {answer.ending}")


if __name__ == "__main__":
    with Client(sys.argv[2]) if sys.argv[2:] else Client.in_process() as client:
        follow(client, sys.argv[1])
