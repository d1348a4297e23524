<?xml version="1.0"?>
<Topology><LinkSummary>
<Link><Rate>100g</Rate><MTU>8192</MTU><Cable><CableLabel>C-1</CableLabel></Cable>
<Port><NodeDesc>leaf0-1</NodeDesc><PortNum>3</PortNum><NodeType>SW</NodeType></Port>
<Port><NodeGUID>0x7</NodeGUID><PortGUID>0x8</PortGUID><PortNum>2</PortNum></Port></Link>
<Link><Port><NodeDesc>gpu002</NodeDesc></Port></Link>
</LinkSummary><Nodes><FIs><Node><NodeDesc>gpu004</NodeDesc></Node></FIs>
<SMs><SM><NodeDesc>gpu005</NodeDesc><PortNum>1</PortNum></SM></SMs></Nodes></Topology>
