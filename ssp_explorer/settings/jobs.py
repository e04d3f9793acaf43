"""The settings by the job that they do, in the order in which the manual lists them."""

JOBS: dict[str, list[str]] = {
    job: names.split()
    for job, names in {
        "Where to explore": "area keep_out clearance area_latlon area_file datum",
        "What to look for": "objective threshold curiosity minimize",
        "When to stop": "budget time_limit samples min_battery target_uncertainty return_home",
        "Reading the sensor": (
            "measurement_field units valid_range sensor_timeout sample_service sample_timeout "
            "channels"
        ),
        "Calibrating the sensor": (
            "sensor_scale sensor_exponent sensor_offset sensor_delay sensor_response "
            "log_scale log_floor"
        ),
        "Locating the robot": "global_frame robot_frame sensor_frame pose_timeout max_speed",
        "Driving": "navigator autostart max_leg goal_tolerance progress_timeout dwell resume_after",
        "The vehicle": "speed turn_rate turning_radius",
        "Working with other robots": "fleet",
        "Modelling": "baseline resolution encoder seed",
        "Publishing and saving": "grid_size state_file",
    }.items()
}
