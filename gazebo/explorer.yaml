# The mission in world.sdf. Launch arguments override it.
/**:
  ros__parameters:
    use_sim_time: true
    area: [0.0, 0.0, 12.0, 8.0]
    keep_out: "8.5, 1.5, 10, 2.5"
    clearance: 0.4
    budget: 80.0
    return_home: true
    units: degC
