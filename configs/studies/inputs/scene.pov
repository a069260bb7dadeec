// Mirrored and glass spheres on a chequered floor: a workload for POV-Ray.
#version 3.7;
global_settings { assumed_gamma 1.0 max_trace_level 8 }
camera { location <0, 5, -7> look_at <0, 0, 0> angle 45 }
light_source { <-6, 10, -6> rgb 1 }
light_source { <7, 6, -3> rgb 0.5 }
plane { y, 0 pigment { checker rgb 1, rgb 0.2 } finish { reflection 0.2 } }
#for (I, -3, 3)
  #for (J, -3, 3)
    sphere {
      <I, 0.4, J>, 0.4
      pigment { marble turbulence 0.6 color_map { [0 rgbf <1, 0.4, 0.2, 0.5>] [1 rgb 1] } }
      finish { reflection 0.3 specular 0.6 }
      interior { ior 1.4 }
    }
  #end
#end
